"""What is accepted: how options are declared and checked, and the limits on input."""
