"""Foreign weights and word vectors, read into our own formats."""
