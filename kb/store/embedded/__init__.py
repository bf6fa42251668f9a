"""The embedded store: one LadybugDB file, with no server."""
