"""Finds this computer on the local network, and shows the link by which a tablet reaches the page there."""

import contextlib
import io
import ipaddress
import socket
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

GET_ADDRESS = 0x8915 if sys.platform == "linux" else 0xC0206921  # This is the ioctl SIOCGIFADDR.
NO_NETWORK = "The page cannot be shared, because this computer is on no local network"


def local_address() -> str:
    """Returns this computer's address on the local network, or nothing. One that the world can reach will not do."""
    found = (ipaddress.IPv4Address(address) for address in _addresses())
    usable = [address for address in found if not (address.is_global or address.is_loopback or address.is_unspecified)]
    return str(min(usable, key=lambda address: address.is_link_local, default=""))


def _addresses() -> Iterator[str]:
    """Yields the interfaces' addresses, with the likeliest first."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            yield from socket.gethostbyname_ex(socket.gethostname())[2]
        return
    import fcntl

    with socket.socket() as handle:
        for name in sorted((name for _, name in socket.if_nameindex()), key=_rank):
            with contextlib.suppress(OSError):
                yield socket.inet_ntoa(fcntl.ioctl(handle, GET_ADDRESS, struct.pack("256s", name.encode()))[20:24])


def _rank(interface: str) -> tuple[bool, bool]:
    """Puts Wi-Fi and Ethernet before tunnels and bridges, and then the interface that has the default route."""
    routes = Path("/proc/net/route")
    is_default = routes.exists() and f"\n{interface}\t00000000\t" in routes.read_text()
    return not interface.startswith(("wl", "en", "eth")), not is_default


def invitation(link: str) -> str:
    """Returns the link and its QR code, for the terminal."""
    import segno  # Most sessions share nothing.

    segno.make_qr(link).terminal(code := io.StringIO(), compact=True, border=2)
    return f"On a tablet or phone on this network, open {link} or scan this code:\n{code.getvalue().rstrip()}"


def picture(link: str) -> bytes:
    """Returns the link's QR code as SVG."""
    import segno

    segno.make_qr(link).save(code := io.BytesIO(), kind="svg", light="white", omitsize=True)
    return code.getvalue()
