"""A performance and its accompaniment as files: MIDI, labels, a lead sheet, a picture, sound."""
