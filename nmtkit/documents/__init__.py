"""Documents: each format's module finds the prose, and writes its translation back in place."""
