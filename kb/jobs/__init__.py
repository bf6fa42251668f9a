"""Work that changes the store: ingesting, inducing, correcting and training."""

from typing import TYPE_CHECKING

from kb.lazy import submodules_on_first_use

if TYPE_CHECKING:
    from kb.jobs import correcting, inducing, ingesting, reviewing, training  # noqa: F401
else:
    __getattr__ = submodules_on_first_use(__name__)
