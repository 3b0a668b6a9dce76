"""The torch networks, and the back end that decodes with them."""
