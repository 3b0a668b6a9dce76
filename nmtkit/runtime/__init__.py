"""What every job needs to run a model: finding it, loading it, and batching and streaming its work."""
