# For ci/tests/notebook.sh.
dependencies:
  - python=3.13
  - ipykernel=7.4.0
  - jupyter_client=8.10.0
  - pytest=9.1.1
