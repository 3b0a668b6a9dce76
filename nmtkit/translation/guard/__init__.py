"""What a translation must keep: finding typed spans, standing in for them, and writing them back."""
