"""Learning the rhythms that the beat tracker listens for."""
