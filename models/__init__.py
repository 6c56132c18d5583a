"""What is learned: songs, training and model files."""
