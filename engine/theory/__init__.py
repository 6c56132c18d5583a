"""Chords, keys and metres."""
