"""Gathering new sequences: from people through a link, and from a language model."""
