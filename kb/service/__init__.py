"""`KnowledgeBase` over HTTP and MCP, and the explorer that runs on top."""
