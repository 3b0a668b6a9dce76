"""Labelling texts and pairs, and evaluating those labels."""
