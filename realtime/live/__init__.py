"""Playing in real time through MIDI ports."""
