"""Notices that the JACK server has gone, as python-rtmidi does not. Sending would then soon block for ever."""

import ctypes

import rtmidi

NO_START_SERVER = 1
_Callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class JackWatch:
    """Close it, and every other client, before opening a new one: libjack frees a dead server's clients at that."""

    def __init__(self, name: str) -> None:
        self.gone = False
        self._jack = jack = ctypes.CDLL(rtmidi._rtmidi.__file__)  # whichever libjack that one has loaded
        jack.jack_client_open.restype = ctypes.c_void_p
        self._client = ctypes.c_void_p(jack.jack_client_open(name.encode(), NO_START_SERVER, None))
        if not self._client:
            raise ConnectionError("there is no JACK server")
        self._callback = _Callback(lambda _: setattr(self, "gone", True))
        jack.jack_on_shutdown(self._client, self._callback, None)

    def close(self) -> None:
        self._jack.jack_client_close(self._client)
