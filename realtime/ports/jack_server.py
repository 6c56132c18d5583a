"""Reaching the JACK server, through the system's own library."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count, takewhile

import jack

from sideman.realtime.ports.routing import Available

_NOTHING = jack._ffi.cast("void (*)(const char *)", jack._lib.jack_client_name_size)  # in C, for the real-time threads
jack._lib.jack_set_error_function(_NOTHING)
jack._lib.jack_set_info_function(_NOTHING)


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except jack.JackError as error:
        raise ConnectionError(error) from error


def join(name: str) -> jack.Client:
    return jack.Client(name, no_start_server=True)


def text(name: object) -> str:
    return str(jack._ffi.string(name).decode(errors="replace"))


def listed(client: jack.Client) -> Available:
    """Not by `get_ports`, which fails on a port that goes meanwhile, or whose name is not UTF-8."""

    def names(flags: int) -> list[str]:
        found = jack._ffi.gc(jack._lib.jack_get_ports(client._ptr, b"", b"midi", flags), jack._lib.jack_free)
        return [text(name) for name in takewhile(bool, map(found.__getitem__, count()))] if found else []

    return Available(names(jack._lib.JackPortIsOutput), names(jack._lib.JackPortIsInput))


def available(name: str) -> Available:
    with reachable(), closing(join(name)) as client:
        return listed(client)
