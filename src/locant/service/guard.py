"""What stands between the network and the routes.

A service on loopback can still be reached by any page that its user opens: by a request from another origin, or by
a name that the page's owner points at 127.0.0.1. The first is told by its Origin, the second by its Host.
"""

import ipaddress
import traceback
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from locant.progress import log
from locant.service.schema import MOST_BYTES

_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_TOO_LARGE = f"The body is over {MOST_BYTES:,} bytes. Send fewer posts at a time."


class Guard:
    """`names` are the host names to answer to, besides `localhost` and IP addresses."""

    def __init__(self, app: ASGIApp, names: Collection[str]) -> None:
        self._app, self._names = app, {"localhost", *(name.lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if not (refusal := self._refusal(scope["method"], Headers(scope=scope))):
            try:
                return await self._app(scope, receive_within_limit, send_with_headers)
            except Exception as error:
                # An exception's message may quote a post, so only its type and place are logged.
                log.error(
                    "%s in a request:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
                )
                refusal = 500, "locant failed on this request. Its log has the place."
        return await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send_with_headers)

    def _refusal(self, method: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if not self._answers_to(host):
            return 400, "The Host header is not a name of this service. Add the name with --allow-host."
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            return 403, "Pages from other origins may not use this service."
        if method != "POST":
            return None
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return 415, "The body must be JSON. Send the header Content-Type: application/json."
        return (413, _TOO_LARGE) if int(headers.get("content-length", 0)) > MOST_BYTES else None

    def _answers_to(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
