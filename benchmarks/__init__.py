"""Measurements on public corpora. Run each as `python -m benchmarks.NAME`."""
