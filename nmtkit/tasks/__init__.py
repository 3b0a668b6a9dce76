"""How each task reads, cleans and encodes its examples, and the steps from raw text to shards."""
