"""Which event a text means, and which scenario a text is about."""
