"""The methods of `KnowledgeBase`, one module for each kind."""
