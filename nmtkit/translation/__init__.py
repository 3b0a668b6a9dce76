"""Translating and scoring: from a line to its sentences, through a search, and back to text."""
