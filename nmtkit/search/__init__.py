"""Search strategies and constraints, written once in NumPy for every back end."""
