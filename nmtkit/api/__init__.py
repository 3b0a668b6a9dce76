"""What the commands and Python programs both call."""
