"""The questions: plain functions over a `ScriptGraph`, each beside the result that it gives."""

from typing import TYPE_CHECKING

from kb.lazy import submodules_on_first_use

if TYPE_CHECKING:
    from kb.questions import (  # noqa: F401
        ask,
        batch,
        binding,
        browsing,
        checking,
        conditions,
        courses,
        events,
        expanding,
        locating,
        pairs,
        roles,
        sorting,
        steps,
        stories,
        unseen,
    )
else:
    __getattr__ = submodules_on_first_use(__name__)
