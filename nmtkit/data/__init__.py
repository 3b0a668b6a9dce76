"""Corpus readers, the work folder, shards and batches."""
