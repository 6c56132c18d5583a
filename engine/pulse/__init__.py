"""Where the beat is, and where the notes fall on it."""
