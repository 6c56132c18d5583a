"""Learning a style's chords."""
