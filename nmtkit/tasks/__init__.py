"""How each task reads, cleans and encodes its examples."""
