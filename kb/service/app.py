"""The HTTP server: who may call it, the checks of each request, and listening until it stops."""

import re
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from hmac import compare_digest
from importlib.metadata import version
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kb.errors import InputError, NoStoreError
from kb.knowledge_base import KnowledgeBase
from kb.service.collecting import LINK_ROUTES, add_collecting_routes
from kb.service.examples import example_values, with_examples
from kb.service.replies import (
    ERROR_RESPONSES,
    FOR_LARGER_FILES,
    MAX_BODY_BYTES,
    MAX_INGEST_BYTES,
    MAX_QUERY_STRING_BYTES,
    handle_errors,
    refusal,
    reply,
)
from kb.service.routes import (
    add_browsing_routes,
    add_cypher_route,
    add_question_routes,
    add_writing_routes,
)
from kb.service.threads import StoreThreads
from kb.store.store import Store

_HOST = re.compile(r"(?:\[(?P<ip>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d*)?")


@dataclass(frozen=True, kw_only=True)
class Access:
    """Access says who may call the service, and what they may do besides asking."""

    host: str = "127.0.0.1"  # the address to listen on
    token: str | None = field(default=None, repr=False)
    host_names: tuple[str, ...] = ()  # other names that callers reach the service by
    writes: bool = False
    cypher: bool = False
    collect_only: bool = False  # nothing is served but the page that links lead to

    def __post_init__(self) -> None:
        if self.collect_only and (self.writes or self.cypher):
            raise InputError("--collect-only rules out --allow-writes and --allow-cypher.")
        if self.token is None:
            if not self.collect_only and not all(map(_is_loopback, (self.host, *self.host_names))):
                raise InputError(
                    "Serving beyond this machine needs a token. Set KB_TOKEN, or add "
                    "--collect-only to serve nothing but the page for links."
                )
            if self.writes:
                raise InputError("--allow-writes needs a token. Set KB_TOKEN.")
        elif not re.fullmatch(r"[!-~]+", self.token):
            raise InputError("A token is one or more ASCII characters, without spaces.")

    def knows_host(self, header: str) -> bool:
        """Say whether a `Host` header names this service.

        A web page can point a name of its own at this machine, but not an IP address.
        """
        if not (found := _HOST.fullmatch(header.lower())):
            return False
        name = found["ip"] or found["name"]
        if _is_loopback(name) or name in map(str.lower, (self.host, *self.host_names)):
            return True
        return _address(name) is not None and not _is_loopback(self.host)


def _is_loopback(host: str) -> bool:
    if host in ("localhost", "127.0.0.1"):  # nearly every request
        return True
    address = _address(host)
    return address is not None and address.is_loopback


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


_POLICY = (
    b"default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_RESPONSE_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-cache"),
]


class RequestGuard:
    """This middleware checks each request's host, origin, token and size."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = _headers(scope), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_body(received, scope["path"])
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_RESPONSE_HEADERS]
            await send(message)

        try:
            self._check_host(headers.get(b"host", ""))
            if scope["path"].startswith("/v1/"):  # the rest holds nothing of the store's
                _check_caller(self._access, headers)
            elif scope["path"].startswith(LINK_ROUTES):  # which check a link's token themselves
                _check_origin(headers)
            _check_body(int(headers.get(b"content-length", 0)), scope["path"])
            _check_query_string(len(scope["query_string"]))
        except HTTPException as error:
            return await refusal(error)(scope, receive, send_with_headers)
        return await self._app(scope, receive_within_limit, send_with_headers)

    def _check_host(self, host: str) -> None:
        if not self._access.knows_host(host):
            raise HTTPException(403, f"The host {host!r} is refused. See `kb serve --allow-host`.")


def _check_caller(access: Access, headers: dict[bytes, str]) -> None:
    """Refuse a caller who may not read the store."""
    _check_origin(headers)
    if access.token is None:
        return
    scheme, _, given = headers.get(b"authorization", "").partition(" ")
    is_right = compare_digest(given.encode(), access.token.encode())
    if scheme.lower() != "bearer" or not is_right:
        message = "Send the service's token, as `Authorization: Bearer TOKEN`."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _headers(scope: Scope) -> dict[bytes, str]:
    return {name: value.decode("latin-1") for name, value in scope["headers"]}


def _check_origin(headers: dict[bytes, str]) -> None:
    """Refuse a request that another site's page made.

    Browsers leave `Origin` out when they fetch an image or a script, and say so otherwise.
    """
    origin, site = headers.get(b"origin"), headers.get(b"sec-fetch-site", "none")
    is_own = origin is None or origin.partition("://")[2].lower() == headers[b"host"].lower()
    if not is_own or site not in ("none", "same-origin"):
        raise HTTPException(403, "Requests from other sites' pages are refused.")


def _check_body(size: int, path: str) -> None:
    is_ingest = path.startswith("/v1/ingest")
    if size > (most := MAX_INGEST_BYTES if is_ingest else MAX_BODY_BYTES):
        hint = f" {FOR_LARGER_FILES}" if is_ingest else ""
        raise HTTPException(413, f"The body is over the limit of {most:,} bytes.{hint}")


def _check_query_string(size: int) -> None:
    if size > MAX_QUERY_STRING_BYTES:
        message = f"The query is over the limit of {MAX_QUERY_STRING_BYTES:,} bytes. Use POST."
        raise HTTPException(414, message)


_WEB = Path(__file__).parent.with_name("explorer")


def create_app(db: str | None, access: Access) -> FastAPI:
    """Return the application that serves a store. `db` is as for `KnowledgeBase`."""
    threads = StoreThreads(db)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(threads):
            yield

    app = FastAPI(
        title="scriptkb",
        summary="How everyday activities go: what happens, in which order, and on what evidence.",
        version=version("scriptkb"),
        responses=ERROR_RESPONSES,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        openapi_url=None,  # `_add_description` serves it
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(RequestGuard, access=access)
    handle_errors(app)

    @app.get("/health", tags=["Service"], response_model=dict[str, str])
    async def health() -> Response:
        """Say that the service runs. The store is not asked."""
        return reply({"status": "ok"})

    add_collecting_routes(app, threads.links)
    if access.collect_only:
        return app
    add_question_routes(app, threads)
    add_browsing_routes(app, threads)
    add_cypher_route(app, threads, access.cypher)
    add_writing_routes(app, threads, access.writes)
    _add_pages(app)
    _add_description(app, threads, access)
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


def _add_description(app: FastAPI, threads: StoreThreads, access: Access) -> None:
    @app.get("/openapi.json", include_in_schema=False)
    async def description(request: Request) -> Response:
        """Anyone may have it, but only those who may read the store get examples from there."""
        try:
            _check_caller(access, _headers(request.scope))
        except HTTPException:
            values = example_values(None)
        else:
            values = await threads.bulk.run(example_values)
        return reply(with_examples(app.openapi(), values))


def _document_token(app: FastAPI) -> None:
    schema = app.openapi()  # kept by the application
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, methods in schema["paths"].items():
        for described in methods.values() if path.startswith("/v1/") else ():
            described["security"] = [{"token": []}]


_SECONDS_TO_FINISH = 5


def serve(db: str | None, access: Access, port: int, announce: Callable[[str], None]) -> None:
    """Serve until stopped, and tell `announce` the address once callers may connect.

    Port 0 is any free one.
    """
    _check_store(db, may_be_empty=access.writes)
    config = uvicorn.Config(
        create_app(db, access),
        log_level="warning",
        access_log=False,  # it would hold people's questions
        server_header=False,
        proxy_headers=True,  # a proxy on this machine names the visitor, for a link's rate limit
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with _listen(access.host, port) as listener, suppress(KeyboardInterrupt):
        host = f"[{access.host}]" if ":" in access.host else access.host
        announce(f"http://{host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _check_store(db: str | None, may_be_empty: bool) -> None:
    """Refuse to serve a store that can't be opened.

    A missing file is most likely a typing mistake. An empty Neo4j is waiting to be filled.
    """
    with KnowledgeBase(db) as kb:
        try:
            kb.scenarios()
        except NoStoreError:
            if not may_be_empty and Store(db).is_embedded:
                raise


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        message = f"Can't listen on {host}, port {port}: {error.strerror}. See --host and --port."
        raise InputError(message) from error
