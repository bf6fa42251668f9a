"""The page on which people write sequences, and the two routes that a link's token opens."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, FastAPI, Header, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from kb.collecting import submitting
from kb.errors import ClosedLinkError, TooFastError, UnknownLinkError
from kb.knowledge_base import KnowledgeBase
from kb.service.replies import reply
from kb.service.threads import StoreThread

LINK_ROUTES = "/collect/api/"
_PAGE = Path(submitting.__file__).with_name("page")
_FILES = {"": "index.html", "form.js": "form.js", "form.css": "form.css"}
_HEADERS = {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex"}

Authorization = Annotated[str, Header()]


class Submitted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    key: str
    scenario: str
    steps: list[str] = Field([], max_length=1_000)
    reason: str | None = None


def add_collecting_routes(app: FastAPI, thread: StoreThread) -> None:
    """Add the page and its routes. They take a link's token, and never the service's."""
    router = APIRouter(include_in_schema=False)

    async def answer(authorization: str, work: Callable[[KnowledgeBase, str], object]) -> Response:
        token = authorization.partition(" ")[2]
        try:
            return reply(await thread.run(lambda kb: work(kb, token)))
        except UnknownLinkError as error:
            return reply(error, 401, {"WWW-Authenticate": "Bearer"})
        except ClosedLinkError as error:
            return reply(error, 410)
        except TooFastError as error:
            return reply(error, 429, {"Retry-After": str(error.seconds)})

    # A POST names its origin. So behind a proxy that passes visitors off as local, and thereby
    # shows them the whole store, the page fails at once and the owner finds out.
    @router.post(f"{LINK_ROUTES}assignment")
    async def assignment(authorization: Authorization = "") -> Response:
        return await answer(authorization, lambda kb, token: kb.assignment(token))

    @router.post(f"{LINK_ROUTES}submit")
    async def submit(
        given: Submitted, request: Request, authorization: Authorization = ""
    ) -> Response:
        sent = vars(given) | {"visitor": request.client.host if request.client else ""}
        return await answer(authorization, lambda kb, token: kb.submit(token, **sent))

    @router.get("/collect")
    async def to_page() -> Response:
        return RedirectResponse("collect/")  # relative, since a proxy may add TLS or a prefix

    @router.get("/collect/{name:path}")
    async def page(name: str) -> Response:
        if name not in _FILES:
            raise HTTPException(404, "There is no such page.")
        return FileResponse(_PAGE / _FILES[name], headers=_HEADERS)

    app.include_router(router)
