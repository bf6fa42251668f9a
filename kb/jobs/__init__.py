"""Work that changes the store: ingesting, inducing, correcting and training."""
