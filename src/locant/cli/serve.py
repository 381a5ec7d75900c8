"""`locant serve`."""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def serve(
    *,
    model: Path | None = None,
    port: int = 8000,
    host: str = "127.0.0.1",
    allow_host: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
) -> None:
    """Answer over HTTP, with a page to try at the address shown.

    Example: `locant serve --model my-model --port 8000`

    Args:
        model: A model's folder. Without it, the built-in model.
        port: The port to listen on; 0 takes any free one.
        host: The address to listen on. The default can be reached only from this machine.
        allow_host: A name by which clients reach the service, besides localhost and IP addresses. May be repeated.
    """
    # A request is a few rows, and handing those between threads takes longer than the work. polars reads this once.
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    from locant.service.server import serve

    serve(model, host=host, port=port, allow_hosts=allow_host)
