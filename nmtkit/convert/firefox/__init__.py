"""Firefox's translation models: their files, and how they map to our Transformer."""
