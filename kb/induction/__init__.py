"""Sequences in, script graph out: pure functions on arrays, with no database."""
