"""Makes out the notes of a melody in sound."""
