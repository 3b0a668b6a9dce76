"""fairseq's Transformer checkpoints, read without fairseq."""
