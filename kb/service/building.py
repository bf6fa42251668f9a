"""The HTTP routes that fill the store: from steps, from files and from the library."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.exceptions import HTTPException

from kb.knowledge_base import KnowledgeBase
from kb.library import scripts
from kb.limits import MAX_NAME_CHARACTERS
from kb.loaders.source import ReadOptions, TooLargeError, Upload
from kb.results.reports import Induced, Ingested, IngestPreview
from kb.service.catalogue import argument_descriptions
from kb.service.replies import FOR_LARGER_FILES, MAX_INGEST_BYTES, reply
from kb.service.threads import StoreThread
from kb.settings import METHODS, RANKERS


class IngestArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scenario: str = Field(
        description=argument_descriptions("add")["scenario"], examples=["posting a letter"]
    )
    sequences: list[list[str]] | dict[str, list[str]] = Field(
        description="Lists of steps, or such lists by key.",
        examples=[[["write the letter", "stick on a stamp", "drop it in the postbox"]]],
    )


_READ_OPTIONS: dict[str, Any] = {
    name: (kind, None) for name, kind in ReadOptions.__annotations__.items()
}
_ReadArguments: Any = create_model("ReadArguments", **_READ_OPTIONS)


class FileArguments(_ReadArguments):  # type: ignore[misc]
    model_config = ConfigDict(extra="forbid")

    name: str = Field(
        description="The file's name, which tells its format and its default scenario.",
        pattern=r"^[^/\\\x00-\x1f]+$",
        max_length=MAX_NAME_CHARACTERS,
        examples=["posting a letter.txt"],
    )
    scenario: str | None = Field(None, description=argument_descriptions("ingest")["scenario"])


_A_FILE = {
    "required": True,
    "content": {
        "text/plain": {
            "schema": {"type": "string"},
            "example": "1. Write the letter\n2. Put a stamp on it\n3. Post it\n",
        },
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    },
}


class LibraryArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    names: list[str] = Field(
        [],
        description=argument_descriptions("ingest_library")["names"],
        examples=[["mailing a letter"]],
    )


class InduceArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scenarios: list[str] = Field([], description="Default: the stale ones.")
    all: bool = False
    method: str | None = Field(None, json_schema_extra={"enum": [*METHODS, None]})
    ranker: str | None = Field(None, json_schema_extra={"enum": [*RANKERS, None]})
    granularity: float | None = Field(None, ge=-1, le=1)


@dataclass(frozen=True)
class Progress:
    done: int
    total: int  # 0 until the first scenario has been read


@dataclass
class Status:
    """The status says what callers may do, and what the service is doing."""

    writes: bool
    most_file_bytes: int = MAX_INGEST_BYTES
    inducing: Progress | None = None


def add_building_routes(router: APIRouter, thread: StoreThread, status: Status) -> None:
    """Add the routes that ingest and induce. `status` is told how far an induction is."""

    @router.post("/ingest", response_model=Ingested)
    async def ingest(given: IngestArguments) -> Response:
        """Add sequences to a scenario, all of them or none."""
        return reply(await thread.run(lambda kb: kb.add(given.scenario, given.sequences)))

    async def read_file(method: Any, request: Request, given: BaseModel) -> Response:
        options = given.model_dump(exclude_none=True)
        upload = Upload(options.pop("name"), await request.body(), MAX_INGEST_BYTES)
        try:
            return reply(await thread.run(lambda kb: method(kb, upload, **options)))
        except TooLargeError as error:
            raise HTTPException(413, f"{error} {FOR_LARGER_FILES}") from error

    takes_a_file: dict[str, Any] = {"openapi_extra": {"requestBody": _A_FILE}}

    @router.post("/ingest/preview", response_model=IngestPreview, **takes_a_file)
    async def preview_file(request: Request, given: Annotated[FileArguments, Query()]) -> Response:
        """Say how the file in the body is understood, with the options of `kb ingest`."""
        return await read_file(KnowledgeBase.preview, request, given)

    @router.post("/ingest/file", response_model=Ingested, **takes_a_file)
    async def ingest_file(request: Request, given: Annotated[FileArguments, Query()]) -> Response:
        """Add the sequences of the file in the body, all of them or none."""
        return await read_file(KnowledgeBase.ingest, request, given)

    @router.get("/ingest/library", response_model=dict[str, list[str]])
    def list_library() -> Response:
        """List the names of the model-written scripts that come with the package."""
        return reply({"names": list(scripts())})

    @router.post("/ingest/library", response_model=Ingested)
    async def ingest_library(given: LibraryArguments) -> Response:
        """Add the library's scripts, or those named."""
        return reply(await thread.run(lambda kb: kb.ingest_library(*given.names)))

    @router.post("/induce", response_model=Induced)
    async def induce(given: InduceArguments) -> Response:
        """Align each scenario's sequences into a script graph. Answers when that is stored."""

        def note(done: int, total: int) -> None:
            status.inducing = Progress(done, total)

        def work(kb: KnowledgeBase) -> Induced:
            options = given.model_dump(exclude={"scenarios"})
            note(0, 0)
            try:
                return kb.induce(*given.scenarios, progress=note, **options)
            finally:
                status.inducing = None

        return reply(await thread.run(work))
