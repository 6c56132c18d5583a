"""Which notes play that chord, and when."""
