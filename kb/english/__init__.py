"""What scriptkb knows of language: sentences, clauses, base forms, negation and quantities."""
