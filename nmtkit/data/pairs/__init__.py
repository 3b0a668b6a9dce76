"""Readers of sentence pairs, one for each format. `nmtkit.data.parallel` chooses among them."""
