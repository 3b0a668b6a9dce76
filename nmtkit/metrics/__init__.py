"""Scores for translations and for labels."""
