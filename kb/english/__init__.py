"""What scriptkb knows of English: sentences, clauses, base forms, negation and spelling."""
