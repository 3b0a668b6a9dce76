"""Normalising, splitting and vocabularies."""
