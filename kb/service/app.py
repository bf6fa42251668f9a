"""The HTTP application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from kb.service.access import Access
from kb.service.browsing_routes import add_browsing_routes, add_cypher_route
from kb.service.gate import Gate
from kb.service.lanes import Lanes
from kb.service.question_routes import add_question_routes
from kb.service.replies import ERROR_RESPONSES, handle_errors, reply
from kb.service.writing_routes import add_writing_routes

_WEB = Path(__file__).with_name("web")


def create_app(db: str | None, access: Access) -> FastAPI:
    """`db` is as for `KnowledgeBase`."""
    lanes = Lanes(db)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(lanes):
            yield

    app = FastAPI(
        title="scriptkb",
        summary="How everyday activities go: what happens, in which order, and on what evidence.",
        version=version("scriptkb"),
        responses=ERROR_RESPONSES,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Gate, access=access)
    handle_errors(app)

    @app.get("/health", tags=["Service"], response_model=dict[str, str])
    async def health() -> Response:
        """Say that the service runs. The store is not asked."""
        return reply({"status": "ok"})

    add_question_routes(app, lanes)
    add_browsing_routes(app, lanes)
    add_cypher_route(app, lanes, access.cypher)
    add_writing_routes(app, lanes, access.writes)
    _add_pages(app)
    if access.token is not None:
        _document_token(app)
    return app


def _add_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def explorer() -> Response:
        return FileResponse(_WEB / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(_WEB / "docs.html")

    app.mount("/web", StaticFiles(directory=_WEB))


def _document_token(app: FastAPI) -> None:
    schema = app.openapi()  # kept by the application
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, methods in schema["paths"].items():
        for described in methods.values() if path.startswith("/v1/") else ():
            described["security"] = [{"token": []}]
