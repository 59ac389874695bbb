#!/usr/bin/env bash
# The bundle is small, needs nothing of the pinned environment, and builds the cases against pip's torch.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

[[ $build -ef $root/build ]] || skip "ci/bundle would use another build than this"
PYTHON=$("$root/ci/environments/setup-pip" "$(<"$root/ci/environments/pip-torch")")/bin/python
export PYTHON CUDA_VISIBLE_DEVICES=
unset MEMSLOPE_REQUIRE_CUDA MEMSLOPE_STAND_IN

archive=$("$root/ci/bundle" .)
(($(stat -c %s "$archive") < 40 * 1024 * 1024)) || fail "the bundle is over 40 MiB"
mkdir "a folder" tools
tar -xf "$archive" -C "a folder"
bundle="$work/a folder/memslope-bundle"
! find "$bundle" -type l | grep . || fail "the bundle has links"
for program in "$bundle"/{bin/memslope,tests/corpus_tests,lib/memslope/*.so*}; do
  ! ldd "$program" | grep -F -e "$(dirname "$(dirname "$CMAKE")")/" -e "not found" || fail "$program needs more than the bundle"
done

ln -s "$(dirname "$CMAKE")"/{cmake,ctest,ninja} tools
export PATH=$work/tools:$PATH
if command -v g++ >/dev/null; then unset CXX; fi
expect 3 "a C++ compiler is missing" env CXX=no-such-compiler "$bundle/run"
expect 3 "Python is missing" env PYTHON=no-such-python "$bundle/run"
expect 3 "torch is missing" env PYTHON=false "$bundle/run"
expect 2 "unknown case 'nope'" "$bundle/run" nope
expect 8 "Call ./run first" ctest --test-dir "$bundle" -L cuda

# A case that does not compile is an error of that case alone, until it is mended.
broken=$bundle/share/memslope/cases/broken
cp -r "$bundle/share/memslope/cases/rnn_hidden_state" "$broken"
echo 'void f() { no_such_call(); }' >"$broken/workload.cpp"
run=("$bundle/run" --variant reported --allocator glibc --out out)
expect 3 "4 cells: 1 as expected, 0 failed, 1 could not be measured, 2 skipped" "${run[@]}" rnn_hidden_state broken
for words in "does not compile" no_such_call "a GPU is missing"; do
  grep -qF "$words" output || fail "it did not say '$words': $(cat output)"
done
echo 'namespace memslope { class Run; void workload(Run&) {} }' >"$broken/workload.cpp"
expect 3 "memslope saw no tensor allocated" "${run[@]}" broken --device cpu
rm -r "$broken"

expect 0 "4 cells: 4 as expected" "$bundle/run" rnn_hidden_state --variant reported --device cpu --out out
expect 0 "memslope-bundle/run rnn_hidden_state" "$bundle/bin/memslope" cite out
grep -qF "# with torch $(<"$root/ci/environments/pip-torch") (pip)" output || fail "the citation does not say which torch: $(cat output)"
# -FS leaves out the step that builds every other case.
expect 0 "0 tests failed out of 1" ctest --test-dir "$bundle" -FS cases -R '^rnn_hidden_state/reported/cpu/mimalloc$'
expect 0 ": build" ctest --test-dir "$bundle" -N -L cuda

# The same build rehearses. A port whose library is missing is skipped, even there.
unset CUDA_VISIBLE_DEVICES
expect 0 "1 cells: 1 as expected" env MEMSLOPE_STAND_IN=1 "${run[@]}" rnn_hidden_state --device cuda
"$CMAKE" -DCMAKE_DISABLE_FIND_PACKAGE_OpenCV=ON "$bundle/build" >/dev/null
expect 0 "this port needs OpenCV" env MEMSLOPE_STAND_IN=1 "${run[@]}" rnn_hidden_state image_loader_workers --device cuda
