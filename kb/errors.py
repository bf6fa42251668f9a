"""Every error that scriptkb raises on purpose. Each message names its cause."""


class KBError(Exception):
    """All of scriptkb's errors extend this one."""


class InputError(KBError):
    """A file or an argument can't be used as it is."""

    columns: tuple[str, ...] = ()  # the headers to choose from, if the file is a table


class NotFoundError(KBError):
    """A scenario is unknown or has no graph, or a phrase matches no event."""

    def __init__(self, message: str, nearest: list[str] | None = None) -> None:
        super().__init__(message)
        self.nearest = nearest or []


class StoreError(KBError):
    """The store can't be reached, opened or written."""


class NoStoreError(StoreError):
    """Nothing was ever stored at this address."""

    def __str__(self) -> str:
        return f"There is no store at {self.args[0]}. Create one with `kb ingest`, or set --db."


class TransientStoreError(StoreError):
    """The database may well succeed if asked again."""


class QueryError(KBError):
    """A user's Cypher query was refused, failed or ran out of time."""


class UnknownLinkError(KBError):
    """No link has this token."""


class ClosedLinkError(KBError):
    """The link is closed, or the scenario has all the answers that it may take."""


class TooFastError(KBError):
    """The visitor, or the whole link, has had its submissions for this minute."""

    def __init__(self, seconds: int) -> None:
        super().__init__(f"Many answers are arriving. Please send yours again in {seconds} s.")
        self.seconds = seconds


class EndpointError(KBError):
    """A language model's server can't be reached, or has refused a request."""


class SetupError(KBError):
    """An encoder, an extra or its data is missing."""


class EncoderError(SetupError):
    """An encoder can't be found or loaded. Scenarios that use another are not affected."""
