#!/usr/bin/env bash
# The records, manifests and example project of each release still work. ci/packaging/keep-release makes the archives.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

"$CMAKE" --install "$build" --prefix installed >/dev/null
memslope=$work/installed/bin/memslope

for archive in "$root"/ci/tests/releases/*.tar.xz; do
  mkdir release && cd release
  tar -xf "$archive"
  for record in results/*/; do
    columns=$(head -n 1 "$record/report.csv" | tr , '\n' | wc -l)
    today=$("$memslope" report "$record" --format csv | sed -n 1p | tr , '\n' | wc -l)
    # Columns are only ever added at the end.
    "$memslope" report "$record" --format csv | sed -E "s/(,[^,]*){$((today - columns))}\$//" | diff - "$record/report.csv" ||
      fail "$record has other figures than it had"
    # The overview has other columns, but the same cases with the same figures.
    "$memslope" report "$record" --format headline >overview
    while IFS='|' read -r _ case _ _ figure _; do
      grep -F "|${case%% }" overview | grep -qF -- "${figure% }" || fail "the overview of $record has lost$figure of$case"
    done < <(grep '^|' "$record/headline.md" | sed 1,2d)
    for format in text md html findings costs svg; do "$memslope" report "$record" --format $format >/dev/null; done
    expect 0 "./memslope run" "$memslope" cite "$record"
    expect 0 " unchanged" "$memslope" compare "$record" "$record"
  done

  rm -r "$work"/installed/share/memslope/cases/*/
  cp -r cases "$work/installed/share/memslope"
  if grep -rqxF '[symptom]' cases; then
    "$memslope" run --dry-run | sort | diff - cells.txt || fail "the manifests give other cells than they did"
    # A leak, a false alarm and a guard.
    expect 0 "9 cells: 9 as expected" "$memslope" run loss_accumulation shared_model_child jit_reload --device cpu --allocator glibc --out run
    verdicts() { "$memslope" report "$1" --format csv | cut -d, -f1,10,11 | sort -u; }
    ! verdicts run | grep -vxFf <(verdicts results/quick) || fail "the manifests give other verdicts than they did"
  else
    expect 2 "needs a [symptom]" "$memslope" run --dry-run
  fi

  "$CMAKE" -S example -B example/build -DCMAKE_PREFIX_PATH="$work/installed" -DCMAKE_MAKE_PROGRAM="$MAKE_PROGRAM" >/dev/null
  "$CMAKE" --build example/build >/dev/null
  expect 8 "4 tests failed out of 8" "$(dirname "$CMAKE")/ctest" --test-dir example/build
  [[ $(grep -c 'clean/.*Passed' output) == 4 ]] || fail "the example's clean tests failed: $(cat output)"
  cd .. && rm -r release
done
