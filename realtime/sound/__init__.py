"""Brings sound to the note tracker: from a recording, a sound card or the page's microphone."""
