"""What fairseq-preprocess writes: dictionaries and indexed datasets, in a data-bin folder."""
