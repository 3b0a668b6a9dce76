"""The native int8 Transformer, which needs no torch."""
