"""HTML, read as browsers parse it and written back as it was spelt."""
