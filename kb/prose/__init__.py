"""Events and their order in English prose, from spaCy's dependency parses."""
