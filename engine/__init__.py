"""What to play. Nothing here has a clock, a port, a file or a thread."""
