"""`nmtkit serve`."""
