"""What `memslope hunt` runs in the user's Python.

A subject and a way are both source text. Together they are the script that is screened, and that
becomes a finding's repro.py.
"""
