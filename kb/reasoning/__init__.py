"""Answers from a script graph."""
