"""Routes that give what the store holds. A scenario's name may have slashes, so none is a path."""

from typing import Annotated, Any

from fastapi import FastAPI, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from kb.export import FORMATS
from kb.results.contents import Rows, ScriptGraph
from kb.results.corrections import Corrections
from kb.results.exporting import ClosedGraph
from kb.service.catalogue import ARGUMENTS
from kb.service.lanes import Lanes
from kb.service.limits import MAX_CYPHER_ROWS, MAX_CYPHER_SECONDS
from kb.service.paging import Page, ScenariosPage, SequencesPage
from kb.service.replies import reply

Scenario = Annotated[str, Query(description=ARGUMENTS["scenario"])]
MinFrequency = Annotated[float, Query(ge=0, le=1, description=ARGUMENTS["min_frequency"])]
Format = Annotated[str, Query(json_schema_extra={"enum": list(FORMATS)})]


class PageOfScenario(Page):
    scenario: str = Field(description=ARGUMENTS["scenario"])


class CypherArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: str = Field(examples=["MATCH (s:Scenario) RETURN s.name"])
    parameters: dict[str, Any] = {}
    timeout: float = Field(MAX_CYPHER_SECONDS, gt=0, le=MAX_CYPHER_SECONDS)
    limit: int = Field(MAX_CYPHER_ROWS, ge=1, le=MAX_CYPHER_ROWS)


def add_browsing_routes(app: FastAPI, lanes: Lanes) -> None:
    @app.get("/v1/scenarios", tags=["Browse"], response_model=ScenariosPage)
    async def scenarios(page: Annotated[Page, Query()]) -> Response:
        """List the scenarios, with how many sequences and events each has."""
        return await lanes.bulk.run(lambda kb: reply(page.of(kb.scenarios(), "scenarios")))

    @app.get("/v1/sequences", tags=["Browse"], response_model=SequencesPage)
    async def sequences(page: Annotated[PageOfScenario, Query()]) -> Response:
        """List a scenario's sequences as they were written."""
        listed = await lanes.bulk.run(lambda kb: kb.sequences(page.scenario))
        return reply(page.of(listed, "sequences"))

    @app.get("/v1/show", tags=["Browse"], response_model=ScriptGraph)
    async def show(scenario: Scenario) -> Response:
        """Give a scenario's whole graph, with the steps behind each event."""
        return await lanes.bulk.run(lambda kb: reply(kb.show(scenario)))

    @app.get("/v1/graph", tags=["Browse"], response_model=ClosedGraph)
    async def graph(scenario: Scenario, min_frequency: MinFrequency = 0) -> Response:
        """Like `show`, with every ordered pair, and with or without the rare events."""
        return await lanes.bulk.run(lambda kb: reply(kb.graph(scenario, min_frequency)))

    @app.get("/v1/corrections", tags=["Browse"], response_model=Corrections)
    async def corrections(scenario: Scenario) -> Response:
        """List a scenario's corrections."""
        return reply(await lanes.bulk.run(lambda kb: kb.corrections(scenario)))

    @app.get("/v1/export", tags=["Browse"], response_class=Response)
    async def export(
        scenario: Scenario, format: Format = "json", min_frequency: MinFrequency = 0
    ) -> Response:
        """Download a scenario in one of the formats of `kb export`."""
        made = await lanes.bulk.run(lambda kb: kb.export(scenario, format, min_frequency))
        download = {"Content-Disposition": f'attachment; filename="script{FORMATS[format].suffix}"'}
        return Response(made.content, headers=download, media_type=FORMATS[format].media_type)


def add_cypher_route(app: FastAPI, lanes: Lanes, allowed: bool) -> None:
    @app.post("/v1/cypher", tags=["Browse"], response_model=Rows, include_in_schema=allowed)
    async def cypher(arguments: CypherArguments) -> Response:
        """Run a Cypher query that only reads the graph."""
        if not allowed:
            raise HTTPException(403, "Raw Cypher is off. See `kb serve --allow-cypher`.")
        return await lanes.cypher.run(lambda kb: reply(kb.cypher(**arguments.model_dump())))
