"""Runs the sound process, which turns the sound of a sound card or of the page's microphone into notes.

It sends ["note", time, message, began], where only a note-on has a beginning; ["say", text]; and, several times a
second while sound comes in, ["level", name, peak]. An empty name says that none does. While some does, the live loop
sends it [time, messages] for the notes that go to the loudspeakers. Times are on the real clock.
"""

import select
import socket

BACKLOG = 2**16  # bytes


def serve(connection: socket.socket, page: socket.socket, device: str | None) -> None:
    """With no sound card to listen to, it loads nothing until the page turns its microphone on."""
    connection.sendall(b"ready\n")
    if device or page in select.select([connection, page], [], [])[0]:
        from sideman.realtime.sound.listening import Listening

        Listening(connection, page, device).run()
