#!/usr/bin/env bash
# The records, documented commands, manifests and example project of each release still work. ci/packaging/keep-release makes the archives.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

shopt -s globstar
"$CMAKE" --install "$build" --prefix installed >/dev/null
memslope=$work/installed/bin/memslope

# Every script is still there, and every command has its options. Those that only read are run as written.
check_commands() {
  ln -s "$root/harness" harness
  while read -r line; do
    if [[ $line == ci/* ]]; then
      [[ -x $root/${line%% *} ]] || fail "the script of '$line' is gone"
      continue
    fi
    read -ra words <<<"$(sed -E 's/^(.*[ /])?memslope //; s/ -- .*//' <<<"$line")"
    # bench takes the options of run.
    "$memslope" "${words[0]/bench/run}" --help >usage || fail "the command of '$line' is gone"
    while read -r option; do
      grep -qF -- "$option" usage || fail "'$line' has lost $option"
    done < <(grep -oP -- '--(?!benchmark)[a-z-]+' <<<"${words[*]}")
    if [[ ${words[0]} == @(list|cite|fit) && $line != *[\[A-Z]*\]* && $line != *rss.csv ]]; then
      "$memslope" "${words[@]}" >output || [[ $? == 1 ]] || fail "'$line' fails"
    fi
  done <commands.txt
}

for archive in "$root"/ci/tests/releases/*.tar.xz; do
  mkdir release && cd release
  tar -xf "$archive"
  for record in results/**/results.json; do
    record=${record%results.json}
    columns=$(head -n 1 "$record/report.csv" | tr , '\n' | wc -l)
    today=$("$memslope" report "$record" --format csv | sed -n 1p | tr , '\n' | wc -l)
    # Columns are only ever added at the end.
    "$memslope" report "$record" --format csv | sed -E "s/(,[^,]*){$((today - columns))}\$//" | diff - "$record/report.csv" ||
      fail "$record has other figures than it had"
    # An overview that a release has kept has other columns, but the same cases with the same figures.
    "$memslope" report "$record" --format headline >overview
    while IFS='|' read -r _ case _ _ figure _; do
      grep -F "|${case%% }" overview | grep -qF -- "${figure% }" || fail "the overview of $record has lost$figure of$case"
    done < <(grep -s '^|' "$record/headline.md" | sed 1,2d)
    for format in text md html findings costs svg; do "$memslope" report "$record" --format $format >/dev/null; done
    if grep -q '"profile"' "$record/results.json"; then command="./memslope run"; else command=memslope; fi
    if grep -q '"id": *"watch/' "$record/results.json"; then same="No change"; else same=" unchanged"; fi
    expect 0 "$command" "$memslope" cite "$record"
    expect 0 "$same" "$memslope" compare "$record" "$record"
  done

  [[ ! -e commands.txt ]] || check_commands
  mv "$work"/installed/share/memslope/cases "$work/cases"
  cp -r cases "$work/installed/share/memslope"
  if grep -rqxF '[symptom]' cases; then
    "$memslope" run --dry-run | sort | diff - cells.txt || fail "the manifests give other cells than they did"
    # A leak, a false alarm and a guard.
    cells=$(grep -cE '^(loss_accumulation|shared_model_child|jit_reload)/.*/cpu/glibc$' cells.txt)
    expect 0 "$cells cells: $cells as expected" "$memslope" run loss_accumulation shared_model_child jit_reload --device cpu --allocator glibc --out run
    verdicts() { "$memslope" report "$1" --format csv | cut -d, -f1,10,11 | sort -u; }
    ! verdicts run | grep -vxFf <(verdicts results/quick) || fail "the manifests give other verdicts than they did"
  else
    expect 2 "needs a [symptom]" "$memslope" run --dry-run
  fi

  "$CMAKE" -S example -B example/build -DCMAKE_PREFIX_PATH="$work/installed" -DCMAKE_MAKE_PROGRAM="$MAKE_PROGRAM" >/dev/null
  "$CMAKE" --build example/build >/dev/null
  expect 8 "4 tests failed out of 8" "$(dirname "$CMAKE")/ctest" --test-dir example/build
  [[ $(grep -c 'clean/.*Passed' output) == 4 ]] || fail "the example's clean tests failed: $(cat output)"
  cd .. && rm -r release installed/share/memslope/cases && mv cases installed/share/memslope
done
