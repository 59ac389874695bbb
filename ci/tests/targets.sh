#!/usr/bin/env bash
# `./memslope watch` builds only the target `memslope`, so that target must make every helper. A full build hides a gap.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

[[ $CMAKE_GENERATOR == Ninja ]] || skip "only Ninja lists a target's commands"
"$MAKE_PROGRAM" -C "$build" -t commands memslope >listed
for file in libmemslope-{probe,census}.so memslope-{relay,symbols} signal-forwarder; do
  grep -qF -- "-o lib/memslope/$file " listed || fail "the target memslope does not make $file"
done
