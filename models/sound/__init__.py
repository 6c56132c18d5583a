"""Renders sound whose notes are known, and trains the note tracker on it."""
