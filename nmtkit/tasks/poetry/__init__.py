"""How poems are learnt, and what a poem model is told."""
