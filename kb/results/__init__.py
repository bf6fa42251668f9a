"""What `KnowledgeBase` returns. The JSON of every interface has these fields."""
