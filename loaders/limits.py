"""Limits on files. Those on steps and names are in `kb.limits`."""

MAX_TEXT_BYTES = 256 << 20  # for formats that are read whole
MAX_DOCUMENT_BYTES = 32 << 20  # Markdown, plain text and web pages
MAX_NESTING = 100
MAX_ROWS_ABOVE_HEADER = 50
MAX_STORY_SENTENCES = 1_000
