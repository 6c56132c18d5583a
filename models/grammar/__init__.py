"""Writing, training and testing transduction grammars."""
