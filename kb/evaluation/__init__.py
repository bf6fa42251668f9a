"""Measures of quality, and the protocols that apply them."""
