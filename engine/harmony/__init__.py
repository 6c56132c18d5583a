"""Which chord goes with the melody."""
