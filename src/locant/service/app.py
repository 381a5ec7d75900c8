"""The routes."""

import asyncio
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from locant.errors import LocantError
from locant.models.contract import Model
from locant.models.locator import Locator
from locant.posts.cells import without_surrogates
from locant.service.answers import map_png, predictions
from locant.service.guard import Guard
from locant.service.schema import Answer, Health, Post, Problem, Question

_PAGE = Path(__file__).parent / "page"
# Types are stated because Windows takes its guesses from the registry, which often has .js wrong.
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_PROBLEMS: dict[int | str, Any] = {"4XX": {"model": Problem, "description": "The request is refused, with the cause."}}


def create_app(locator: Locator, names: Collection[str] = ()) -> FastAPI:
    """An ASGI application. `names` are host names to answer to, besides `localhost` and IP addresses."""
    # FastAPI's pages of documentation load their scripts from another host.
    app = FastAPI(title="locant", version=version("locant"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, names=names)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(LocantError, _invalid)
    app.add_exception_handler(400, _unreadable)
    # One thread: more would only contend for the interpreter, and memory would grow with the number of clients.
    worker = ThreadPoolExecutor(1)
    # The first answer builds indexes and compiles loops, which no client should wait for.
    worker.submit(predictions, Question(posts=[Post(text="Paris", location="Paris")], top=1), locator).result()
    explains = type(locator.model).explain is not Model.explain

    @app.post("/predict", response_model=Answer, responses=_PROBLEMS)
    async def predict(question: Question) -> Response:
        """One row for each user or post, in order of first appearance."""
        return Response(
            await asyncio.wrap_future(worker.submit(predictions, question, locator)), media_type="application/json"
        )

    @app.post("/map", response_class=Response, responses={200: {"content": {"image/png": {}}}, **_PROBLEMS})
    async def draw(question: Question) -> Response:
        """A picture of the belief about one user or post."""
        return Response(await asyncio.wrap_future(worker.submit(map_png, question, locator)), media_type="image/png")

    @app.get("/health")
    async def health() -> Health:
        return Health(status="ok", kind=locator.kind, level=locator.level, explains=explains)

    for path, (name, media_type) in _FILES.items():
        app.router.add_route(path, Response((_PAGE / name).read_bytes(), media_type=media_type), ["GET"])  # type: ignore[arg-type]
    return app


async def _invalid(request: Request, error: Exception) -> Response:
    """Name the first fault in one line. FastAPI's own answer would repeat the posts."""
    if not isinstance(error, RequestValidationError):
        return JSONResponse({"detail": str(error)}, 422)
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        return JSONResponse(
            {"detail": f"The body is not JSON: {fault['ctx']['error']} (character {fault['loc'][1]})."}, 400
        )
    where = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in fault["loc"][1:])[1:]
    fields = Post.model_fields if len(fault["loc"]) > 2 else Question.model_fields
    if fault["type"] == "extra_forbidden":
        detail = f"{where} is not a field. Choose from: {', '.join(fields)}."
    else:
        detail = f'{where or "The body"}: {fault["msg"]}. A request is like {{"posts": [{{"text": "..."}}]}}.'
    return JSONResponse({"detail": without_surrogates(detail)}, 422)


async def _unreadable(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": "The body is not UTF-8, or its JSON is nested too deeply."}, 400)
