#!/usr/bin/env bash
# The stand-in for CUDA names what it lacks and keeps its books, and a driver's troubles are told apart.
# ci/rehearse tests it under libtorch.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

"$CXX" -shared -fPIC -o libimporter.so -x c++ - <<<'extern "C" int cudaGraphLaunch(), cudaMalloc(); int f() { return cudaGraphLaunch() + cudaMalloc(); }'
"$CMAKE" -DNM="$("$CXX" -print-prog-name=nm)" -DLIBRARIES=libimporter.so -DOUTPUT=stubs.cpp -P "$root/harness/testing/stand_in/stubs.cmake"
compile=("$CXX" -std=c++20 -I"$root/harness" -pthread)
"${compile[@]}" -shared -fPIC -Wl,-soname,libcuda.so.1 -o libcuda.so.1 stubs.cpp "$root"/harness/testing/stand_in/*.cpp -ldl
"${compile[@]}" -o calls "$root/harness/testing/programs/cuda_calls.cpp" "$root/harness/workload/driver.cpp" \
  libcuda.so.1 -Wl,-rpath,"$work" -ldl

unset CUDA_VISIBLE_DEVICES
expect 134 "does not implement cudaGraphLaunch" ./calls unwritten
expect 0 "50 GiB twice: 0 2; after a free: 0; read back: 0; pinned: 1; stand-in" ./calls memory
expect 0 "too old: it supports CUDA 12.4, and this libtorch needs CUDA 13.0" env MEMSLOPE_STAND_IN_DRIVER=12040 ./calls why
expect 0 "no GPU is visible; check" env CUDA_VISIBLE_DEVICES= ./calls why
