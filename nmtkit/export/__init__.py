"""Writing our models for other programs to run, with a file for each target."""
