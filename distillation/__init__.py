"""How the default encoder's weights are made. See docs/encoder.md."""
