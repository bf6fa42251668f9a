"""The encoder, and how alike two wordings are."""
