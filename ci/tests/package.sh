#!/usr/bin/env bash
# The archive works from a folder with a space in its name, and the example project builds against it.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

"$(dirname "$CMAKE")/cpack" --config "$build/CPackConfig.cmake" -B . >/dev/null
mkdir "a folder"
tar -xzf memslope-*.tar.gz -C "a folder" --strip-components 1
installed="$work/a folder"

! find "$installed" -type l -printf '%l\n' | grep -F "$(readlink -f "$root")/" || fail "a link leads into the clone"
for program in "$installed"/{bin/*,lib/memslope/*.so,lib/memslope/cases/loss_accumulation}; do
  ! ldd "$program" | grep -F -e "=> $build/" -e "not found" || fail "$program needs the build tree"
done
expect 0 "reproduces" "$installed/bin/memslope" run loss_accumulation --variant reported
expect 1 "Made at   workload.cpp:" "$installed/bin/memslope" watch -- "$installed/lib/memslope/cases/rnn_hidden_state" steps=2000
if [[ -x $build/tools/bin/python ]]; then
  expect 1 "instead of" "$installed/bin/memslope" watch --explain --details -- "$build/tools/bin/python" "$root/cases/running_mean/repro.py"
fi

cp -r "$root/docs/example" .
"$CMAKE" -S example -B example/build -DCMAKE_PREFIX_PATH="$installed" -DCMAKE_MAKE_PROGRAM="$MAKE_PROGRAM" >/dev/null
"$CMAKE" --build example/build >/dev/null
ctest=("$(dirname "$CMAKE")/ctest" --test-dir example/build --output-on-failure)
expect 0 "0 tests failed out of 4" "${ctest[@]}" -R clean
expect 8 "4 tests failed out of 4" "${ctest[@]}" -R leaking
[[ $(grep -c '^- By layer: heap +[45]' output) == 4 ]] || fail "the leaking tests failed for another reason: $(cat output)"
