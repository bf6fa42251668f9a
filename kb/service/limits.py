"""What one caller may ask of the service. Limits on text are the library's."""

MAX_BODY_BYTES = 1 << 20
MAX_INGEST_BYTES = 16 << 20
MAX_QUERY_STRING_BYTES = 32 << 10
MAX_BATCH = 500  # few enough for `KnowledgeBase.batch` to answer from one state of the store
MAX_PAGE = 1_000
MAX_CYPHER_ROWS = 10_000
MAX_CYPHER_SECONDS = 10
MAX_TOOL_ANSWER_BYTES = 24_000
