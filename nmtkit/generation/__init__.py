"""Continuing text with a language model."""
