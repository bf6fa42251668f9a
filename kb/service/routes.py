"""The HTTP routes, which ask questions, browse the store and write to it.

The library checks a question's arguments, as for `kb batch`, so FastAPI only documents them.
"""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from kb.errors import InputError, KBError
from kb.export import FORMATS
from kb.knowledge_base import KnowledgeBase
from kb.questions.batch import arguments_model
from kb.questions.binding import Rows
from kb.results.contents import ClosedGraph, ShownGraph
from kb.results.encoding import error_fields
from kb.results.reports import Corrections
from kb.service.building import Status, add_building_routes
from kb.service.catalogue import Operation, argument_descriptions, operation, questions
from kb.service.replies import (
    MAX_BATCH,
    MAX_CYPHER_ROWS,
    MAX_CYPHER_SECONDS,
    Page,
    PageOfSearch,
    ScenariosPage,
    SequencesPage,
    reply,
)
from kb.service.threads import StoreThreads


def add_question_routes(app: FastAPI, threads: StoreThreads) -> None:
    """Add a GET and a POST route for each question, and one route for many at once."""
    offered = questions()
    for question in offered:
        _add_question(app, threads, question)
    requests = {"anyOf": [_with_op(question) for question in offered]}

    @app.post(
        "/v1/batch",
        tags=["Questions"],
        summary="Answer many questions from one state of the store.",
        response_model=list[dict[str, Any]],
        openapi_extra=_body_of({"type": "array", "items": requests, "maxItems": MAX_BATCH}),
    )
    async def batch(request: Request) -> Response:
        """Each request names its question in `op`. One that fails gets an error in its place."""
        asked = await _json_body(request, list)
        if len(asked) > MAX_BATCH:
            raise HTTPException(413, f"A batch may hold at most {MAX_BATCH} requests.")
        answers = await threads.bulk.run(lambda kb: list(kb.batch(asked)))
        return reply([error_fields(a) if isinstance(a, KBError) else a for a in answers])


def _add_question(app: FastAPI, threads: StoreThreads, question: Operation) -> None:
    properties, required = question.arguments["properties"], question.arguments.get("required", [])
    lists = {name for name, schema in properties.items() if _is_list(schema)}
    # A query string can spell an empty list only by leaving it out.
    empty_lists: dict[str, Any] = {name: [] for name in lists.intersection(required)}

    async def get(request: Request) -> Response:
        given: dict[str, list[str]] = {}
        for name, value in request.query_params.multi_items():
            given.setdefault(name, []).append(value)
        arguments = {n: v if n in lists or len(v) > 1 else v[0] for n, v in given.items()}
        thread = threads.for_question(len(request.scope["query_string"]))
        return reply(await thread.answer(empty_lists | arguments | {"op": question.name}))

    async def post(request: Request) -> Response:
        arguments = await _json_body(request, dict)
        thread = threads.for_question(len(await request.body()))
        return reply(await thread.answer(arguments | {"op": question.name}))

    parameters = [
        {
            "name": name,
            "in": "query",
            "required": name in required and name not in lists,
            "x-needed": name in required,
            "description": schema.get("description", ""),
            "schema": schema.get("anyOf", [schema])[0],  # without null, which a query can't spell
        }
        for name, schema in properties.items()
    ]
    for method, endpoint, documented in (
        ("GET", get, {"parameters": parameters}),
        ("POST", post, _body_of(question.arguments)),
    ):
        app.add_api_route(
            f"/v1/{question.name}",
            endpoint,
            methods=[method],
            tags=["Questions"],
            operation_id=f"{method.lower()}_{question.name}",
            summary=question.summary,
            description=question.description,
            response_model=question.result,
            openapi_extra=documented,
        )


async def _json_body(request: Request, kind: type) -> Any:
    try:
        body = from_json(await request.body())
    except ValueError as error:
        raise InputError(f"The body is not JSON: {error}.") from error
    if not isinstance(body, kind):
        raise InputError(f"The body must be a JSON {'array' if kind is list else 'object'}.")
    return body


def _body_of(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def _with_op(question: Operation) -> dict[str, Any]:
    return question.arguments | {
        "properties": {"op": {"const": question.name}} | question.arguments["properties"],
        "required": ["op", *question.arguments.get("required", [])],
    }


def _is_list(schema: dict[str, Any]) -> bool:
    return any(option.get("type") == "array" for option in schema.get("anyOf", [schema]))


_ARGUMENTS = argument_descriptions("graph")
Scenario = Annotated[str, Query(description=_ARGUMENTS["scenario"])]
MinFrequency = Annotated[float, Query(ge=0, le=1, description=_ARGUMENTS["min_frequency"])]
Format = Annotated[str, Query(json_schema_extra={"enum": list(FORMATS)})]


class PageOfScenario(Page):
    scenario: str = Field(description=_ARGUMENTS["scenario"])


class CypherArguments(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"query": "MATCH (s:Scenario) RETURN s.name"}]},
    )

    query: str
    parameters: dict[str, Any] = {}
    events: dict[str, str] = Field({}, description=argument_descriptions("cypher")["events"])
    scenario: str | None = Field(None, description=argument_descriptions("cypher")["scenario"])
    timeout: float = Field(MAX_CYPHER_SECONDS, gt=0, le=MAX_CYPHER_SECONDS)
    limit: int = Field(MAX_CYPHER_ROWS, ge=1, le=MAX_CYPHER_ROWS)


def add_browsing_routes(app: FastAPI, threads: StoreThreads) -> None:
    """Add the routes that list and export what the store holds."""

    @app.get("/v1/scenarios", tags=["Browse"], response_model=ScenariosPage)
    async def scenarios(page: Annotated[PageOfSearch, Query()]) -> Response:
        """List the scenarios with their sizes, or search them by meaning."""
        return await threads.bulk.run(
            lambda kb: reply(page.of(kb.scenarios(page.query), "scenarios"))
        )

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
        """Give what `show` does, with every ordered pair and optionally without rare events."""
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
    """Add the route for raw Cypher, which refuses every request unless it is `allowed`."""

    @app.post("/v1/cypher", tags=["Browse"], response_model=Rows, include_in_schema=allowed)
    async def cypher(arguments: CypherArguments) -> Response:
        """Run a Cypher query that only reads the graph."""
        if not allowed:
            raise HTTPException(403, "Raw Cypher is off. See `kb serve --allow-cypher`.")
        return await threads.cypher.run(lambda kb: reply(kb.cypher(**arguments.model_dump())))


CORRECTIONS = (
    "merge",
    "move",
    "split",
    "relabel",
    "assert_order",
    "forbid_order",
    "undo",
    "link_event",
    "unlink_event",
    "accept",
    "dismiss",
)


def add_writing_routes(app: FastAPI, threads: StoreThreads, allowed: bool) -> None:
    """Add the routes that change the store, which refuse unless they are `allowed`."""

    status = Status(writes=allowed)

    @app.get("/v1/status", tags=["Service"], response_model=Status)
    async def get_status() -> Response:
        """Say whether the service writes, and how far an induction is. The store is not asked."""
        return reply(status)

    async def check_allowed() -> None:
        if not allowed:
            raise HTTPException(403, "This service only reads. See `kb serve --allow-writes`.")

    router = APIRouter(prefix="/v1", tags=["Change"], dependencies=[Depends(check_allowed)])

    add_building_routes(router, threads.writes, status)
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
