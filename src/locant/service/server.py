"""Listen, and run the service until it is interrupted."""

import ipaddress
import socket
from collections.abc import Collection

from locant.errors import LocantError
from locant.jobs.load import ModelSource, load
from locant.progress import log

_EXTRA = ("fastapi", "pydantic", "starlette", "uvicorn")


def serve(
    model: ModelSource = None, *, host: str = "127.0.0.1", port: int = 8000, allow_hosts: Collection[str] = ()
) -> None:
    """Answer over HTTP. Port 0 takes any free port."""
    try:
        import uvicorn

        from locant.service.app import create_app
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _EXTRA:
            raise
        raise LocantError('The service needs an extra. In your clone of locant, run: pip install ".[serve]"') from error

    app = create_app(load(model), [host, *allow_hosts])
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            log.warning("Anyone who can reach this machine can now use the model: there is no password or encryption.")
        log.info("Serving on http://%s:%s (Ctrl-C stops it).", f"[{address}]" if ":" in address else address, port)
        # The access log would record whatever a client puts in an address.
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", proxy_headers=False)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise LocantError(f"{port} is not a port. Give 0 to 65535.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise LocantError(
            f"Cannot listen on {host}, port {port} ({cause}). Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, a body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
