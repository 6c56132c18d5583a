"""Reaching the JACK server, through the system's own library."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import jack

from sideman.realtime.ports.routing import Available

jack.set_error_function(lambda _: None)
jack.set_info_function(lambda _: None)


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except jack.JackError as error:
        raise ConnectionError(error) from error


def join(name: str) -> jack.Client:
    return jack.Client(name, no_start_server=True)


def listed(client: jack.Client) -> Available:
    sources, sinks = client.get_ports(is_midi=True, is_output=True), client.get_ports(is_midi=True, is_input=True)
    return Available([port.name for port in sources], [port.name for port in sinks])


def available(name: str) -> Available:
    with reachable(), closing(join(name)) as client:
        return listed(client)
