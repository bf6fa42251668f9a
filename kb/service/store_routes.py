"""The routes that browse the store, and those that write to it."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from kb.export import FORMATS
from kb.knowledge_base import KnowledgeBase
from kb.questions.batch import arguments_model
from kb.results.contents import ClosedGraph, Rows, ShownGraph
from kb.results.reports import Corrections, Induced, Ingested
from kb.service.catalogue import argument_descriptions, operation
from kb.service.replies import (
    MAX_CYPHER_ROWS,
    MAX_CYPHER_SECONDS,
    Page,
    ScenariosPage,
    SequencesPage,
    reply,
)
from kb.service.threads import StoreThreads
from kb.settings import METHODS, RANKERS

_ARGUMENTS = argument_descriptions("graph")
Scenario = Annotated[str, Query(description=_ARGUMENTS["scenario"])]
MinFrequency = Annotated[float, Query(ge=0, le=1, description=_ARGUMENTS["min_frequency"])]
Format = Annotated[str, Query(json_schema_extra={"enum": list(FORMATS)})]


class PageOfScenario(Page):
    scenario: str = Field(description=_ARGUMENTS["scenario"])


class CypherArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: str = Field(examples=["MATCH (s:Scenario) RETURN s.name"])
    parameters: dict[str, Any] = {}
    timeout: float = Field(MAX_CYPHER_SECONDS, gt=0, le=MAX_CYPHER_SECONDS)
    limit: int = Field(MAX_CYPHER_ROWS, ge=1, le=MAX_CYPHER_ROWS)


def add_browsing_routes(app: FastAPI, threads: StoreThreads) -> None:
    @app.get("/v1/scenarios", tags=["Browse"], response_model=ScenariosPage)
    async def scenarios(page: Annotated[Page, Query()]) -> Response:
        """List the scenarios, with how many sequences and events each has."""
        return await threads.bulk.run(lambda kb: reply(page.of(kb.scenarios(), "scenarios")))

    @app.get("/v1/sequences", tags=["Browse"], response_model=SequencesPage)
    async def sequences(page: Annotated[PageOfScenario, Query()]) -> Response:
        """List a scenario's sequences as they were written."""
        listed = await threads.bulk.run(lambda kb: kb.sequences(page.scenario))
        return reply(page.of(listed, "sequences"))

    @app.get("/v1/show", tags=["Browse"], response_model=ShownGraph)
    async def show(scenario: Scenario) -> Response:
        """Give a scenario's whole graph, with the steps behind each event."""
        return await threads.bulk.run(lambda kb: reply(kb.show(scenario)))

    @app.get("/v1/graph", tags=["Browse"], response_model=ClosedGraph)
    async def graph(scenario: Scenario, min_frequency: MinFrequency = 0) -> Response:
        """Like `show`, with every ordered pair, and with or without the rare events."""
        return await threads.bulk.run(lambda kb: reply(kb.graph(scenario, min_frequency)))

    @app.get("/v1/corrections", tags=["Browse"], response_model=Corrections)
    async def corrections(scenario: Scenario) -> Response:
        """List a scenario's corrections."""
        return reply(await threads.bulk.run(lambda kb: kb.corrections(scenario)))

    @app.get("/v1/export", tags=["Browse"], response_class=Response)
    async def export(
        scenario: Scenario, format: Format = "json", min_frequency: MinFrequency = 0
    ) -> Response:
        """Download a scenario in one of the formats of `kb export`."""
        made = await threads.bulk.run(lambda kb: kb.export(scenario, format, min_frequency))
        download = {"Content-Disposition": f'attachment; filename="script{FORMATS[format].suffix}"'}
        return Response(made.content, headers=download, media_type=FORMATS[format].media_type)


def add_cypher_route(app: FastAPI, threads: StoreThreads, allowed: bool) -> None:
    @app.post("/v1/cypher", tags=["Browse"], response_model=Rows, include_in_schema=allowed)
    async def cypher(arguments: CypherArguments) -> Response:
        """Run a Cypher query that only reads the graph."""
        if not allowed:
            raise HTTPException(403, "Raw Cypher is off. See `kb serve --allow-cypher`.")
        return await threads.cypher.run(lambda kb: reply(kb.cypher(**arguments.model_dump())))


CORRECTIONS = "merge", "move", "split", "relabel", "assert_order", "forbid_order", "undo"


class IngestArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scenario: str = Field(description=_ARGUMENTS["scenario"])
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


def add_writing_routes(app: FastAPI, threads: StoreThreads, allowed: bool) -> None:
    async def check_allowed() -> None:
        if not allowed:
            raise HTTPException(403, "This service only reads. See `kb serve --allow-writes`.")

    router = APIRouter(prefix="/v1", tags=["Change"], dependencies=[Depends(check_allowed)])

    @router.post("/ingest", response_model=Ingested)
    async def ingest(given: IngestArguments) -> Response:
        """Add sequences to a scenario, all of them or none."""
        return reply(await threads.writes.run(lambda kb: kb.add(given.scenario, given.sequences)))

    @router.post("/induce", response_model=Induced)
    async def induce(given: InduceArguments) -> Response:
        """Align each scenario's sequences into a script graph. Answers when that is stored."""
        options = given.model_dump(exclude={"scenarios"})
        return reply(await threads.writes.run(lambda kb: kb.induce(*given.scenarios, **options)))

    for name in CORRECTIONS:
        _add_correction(router, threads, name)
    app.include_router(router, include_in_schema=allowed)


def _add_correction(router: APIRouter, threads: StoreThreads, name: str) -> None:
    async def correct(given: Any) -> Response:
        return reply(await threads.writes.run(lambda kb: getattr(kb, name)(**vars(given))))

    correct.__annotations__["given"] = arguments_model(getattr(KnowledgeBase, name))
    about = operation(name)
    route = router.post(
        f"/correct/{name}", operation_id=name, summary=about.summary, response_model=about.result
    )
    route(correct)
