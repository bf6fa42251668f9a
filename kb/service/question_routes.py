"""A GET and a POST route for each question, and one for many at once.

The library checks the arguments, as it does for `kb batch`, so FastAPI only documents them.
"""

from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic_core import from_json
from starlette.exceptions import HTTPException

from kb.errors import InputError, KBError
from kb.results.encoding import error_fields
from kb.service.catalogue import Operation, questions
from kb.service.replies import MAX_BATCH, reply
from kb.service.threads import StoreThreads


def add_question_routes(app: FastAPI, threads: StoreThreads) -> None:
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
