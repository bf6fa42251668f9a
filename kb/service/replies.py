"""The service's replies: results, refusals and pages, and the limits on their size."""

import logging
from dataclasses import dataclass, field
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from kb.errors import InputError, KBError, NoStoreError, NotFoundError, SetupError, StoreError
from kb.results.contents import Scenarios, Sequences
from kb.results.encoding import error_fields, to_json

log = logging.getLogger("kb")


@dataclass(frozen=True)
class Error:
    error: str
    nearest: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # of a table that was refused


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "The request can't be answered as it is."},
    503: {"model": Error, "description": "The store or the encoder is unavailable."},
}


def reply(result: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Return a result as a JSON response."""
    return Response(to_json(result), status, headers, media_type="application/json")


def refusal(error: HTTPException) -> Response:
    """Return the response to a request that is refused."""
    return reply(KBError(error.detail), error.status_code, dict(error.headers or {}))


def public_error(error: KBError) -> tuple[KBError, int]:
    """Return an error as callers may see it, with its status.

    Trouble on this side names paths and addresses, which stay in the log.
    """
    if isinstance(error, NoStoreError):
        return KBError("The store is empty. Add sequences with `kb ingest`."), 404
    if isinstance(error, StoreError | SetupError):
        log.error("%s", error)
        what = "The store" if isinstance(error, StoreError) else "Something that this needs"
        return KBError(f"{what} is unavailable. The service's log says why."), 503
    return error, 404 if isinstance(error, NotFoundError) else 400


def handle_errors(app: FastAPI) -> None:
    """Make the application answer every error with JSON."""

    @app.exception_handler(KBError)
    async def failed(_: Request, error: KBError) -> Response:
        public, status = public_error(error)
        if isinstance(error, InputError) and error.columns:
            return reply(error_fields(error) | {"columns": error.columns}, status)
        return reply(public, status)

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return refusal(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
        return reply(KBError(f"Bad arguments. {'; '.join(problems)}."), 400)

    @app.exception_handler(Exception)
    async def crashed(_: Request, error: Exception) -> Response:
        return reply(KBError("The service failed. Its log says why."), 500)


MAX_BODY_BYTES = 1 << 20
MAX_INGEST_BYTES = 16 << 20
FOR_LARGER_FILES = "Use `kb ingest` for larger files."
MAX_QUERY_STRING_BYTES = 32 << 10
MAX_BATCH = 500  # few enough for `KnowledgeBase.batch` to answer from one state of the store
MAX_PAGE = 1_000
MAX_CYPHER_ROWS = 10_000
MAX_CYPHER_SECONDS = 10
MAX_TOOL_ANSWER_BYTES = 24_000


class Page(BaseModel):
    model_config = ConfigDict(extra="forbid")

    offset: int = Field(0, ge=0, description="How many items to skip.")
    limit: int = Field(MAX_PAGE, ge=1, le=MAX_PAGE, description="The most items to give.")

    def of(self, result: object, listed: str) -> dict[str, Any]:
        """Return this page of a result's list. A page that holds it all is the result as it is."""
        fields = dict(vars(result))
        total, end = len(fields[listed]), self.offset + self.limit
        fields[listed] = fields[listed][self.offset : end]
        if len(fields[listed]) < total:
            fields |= {"total": total, "next_offset": end if end < total else None}
        return fields


class PageOfSearch(Page):
    query: str | None = Field(
        None, description="An activity in any words. Then only the ten nearest are listed."
    )


@dataclass(frozen=True, kw_only=True)
class Paged:
    total: int | None = None
    next_offset: int | None = None


@dataclass(frozen=True, kw_only=True)
class ScenariosPage(Paged, Scenarios):
    """`total` and `next_offset` are there unless this page is the whole list."""


@dataclass(frozen=True, kw_only=True)
class SequencesPage(Paged, Sequences):
    """`total` and `next_offset` are there unless this page is the whole list."""
