#!/usr/bin/env bash
# `with memslope.watch()` works in a plain Jupyter kernel.
# shellcheck source=ci/tests/common
source "$(dirname "$0")/common"

python=$("$root/ci/setup" notebook)/bin/python
# The package as the wheel lays it out.
cp -r "$root/python/memslope" "$root/python/tests/test_notebook.py" .
ln -s "$build/bin" memslope/bin
PYTHONPATH=$work "$python" -m pytest --quiet --basetemp "$work/t" test_notebook.py
