"""From text to something that can be compared: wordings, embeddings, parses."""
