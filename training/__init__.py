"""How the encoder, the order prior and the fitted parameters are made. See docs/encoder.md."""
