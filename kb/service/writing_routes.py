"""Routes that change the store. None of them takes a path, or the name of an encoder to fetch."""

from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from kb.api.batching import arguments_model
from kb.knowledge_base import KnowledgeBase
from kb.results.contents import Induced
from kb.results.ingestion import Ingested
from kb.service.catalogue import ARGUMENTS, operation
from kb.service.lanes import Lanes
from kb.service.replies import reply
from kb.settings import METHODS, RANKERS

CORRECTIONS = "merge", "move", "split", "relabel", "assert_order", "forbid_order", "undo"


class IngestArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scenario: str = Field(description=ARGUMENTS["scenario"])
    sequences: list[list[str]] | dict[str, list[str]] = Field(
        description="Lists of steps, or such lists by key.",
        examples=[[["boil the water", "pour it on the tea", "drink"]]],
    )


class InduceArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scenarios: list[str] = Field([], description="Default: the stale ones.")
    all: bool = False
    method: str | None = Field(None, examples=list(METHODS))
    ranker: str | None = Field(None, examples=list(RANKERS))
    granularity: float | None = Field(None, ge=-1, le=1)


def add_writing_routes(app: FastAPI, lanes: Lanes, allowed: bool) -> None:
    async def check_allowed() -> None:
        if not allowed:
            raise HTTPException(403, "This service only reads. See `kb serve --allow-writes`.")

    router = APIRouter(prefix="/v1", tags=["Change"], dependencies=[Depends(check_allowed)])

    @router.post("/ingest", response_model=Ingested)
    async def ingest(given: IngestArguments) -> Response:
        """Add sequences to a scenario, all of them or none."""
        return reply(await lanes.writes.run(lambda kb: kb.add(given.scenario, given.sequences)))

    @router.post("/induce", response_model=Induced)
    async def induce(given: InduceArguments) -> Response:
        """Align each scenario's sequences into a script graph. Answers when that is stored."""
        options = given.model_dump(exclude={"scenarios"})
        return reply(await lanes.writes.run(lambda kb: kb.induce(*given.scenarios, **options)))

    for name in CORRECTIONS:
        _add_correction(router, lanes, name)
    app.include_router(router, include_in_schema=allowed)


def _add_correction(router: APIRouter, lanes: Lanes, name: str) -> None:
    async def correct(given: Any) -> Response:
        return reply(await lanes.writes.run(lambda kb: getattr(kb, name)(**vars(given))))

    correct.__annotations__["given"] = arguments_model(KnowledgeBase, name)
    about = operation(name)
    route = router.post(
        f"/correct/{name}", operation_id=name, summary=about.summary, response_model=about.result
    )
    route(correct)
