"""Refuses every request but those of Sideman's own page, whatever the route.

Another site's page can reach this computer by its address, or by a name that it has rebound. Its Origin gives the first
away, and its Host the second. While the page is shared, every address must also start with the secret.
"""

import hmac
from collections.abc import Collection

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # The page's address may hold the secret.
    "X-Content-Type-Options": "nosniff",
}
OWN_NAMES = "127.0.0.1", "localhost"


def guard(hosts: Collection[str], root: str) -> Middleware:
    """Returns the check for a page at `root`, which is "/" or "/SECRET/"."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not _is_own(request, hosts, root):
            raise web.HTTPForbidden(text="This page is for this computer's own browser.\n")
        if not hmac.compare_digest(request.raw_path.encode(errors="replace")[: len(root)], root.encode()):
            raise web.HTTPForbidden(text="Open the link that Sideman shows, or scan its code.\n")
        return await handler(request)

    return check


def _is_own(request: web.Request, hosts: Collection[str], root: str) -> bool:
    named, origins = (request.headers.getall(name, []) for name in (hdrs.HOST, hdrs.ORIGIN))
    if len(named) != 1 or named[0] not in hosts:
        return False
    if origins or request.method != hdrs.METH_GET or hdrs.UPGRADE in request.headers:
        return origins == [f"http://{named[0]}"]
    return request.path == root or request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def is_shared(request: web.Request) -> bool:
    """Tells whether a request came by the shared address, and so from another device."""
    return request.host.rpartition(":")[0] not in OWN_NAMES
