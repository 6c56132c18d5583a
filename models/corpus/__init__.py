"""Songs to learn from, and the files that hold them."""
