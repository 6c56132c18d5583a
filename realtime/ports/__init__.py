"""MIDI systems and their ports."""
