"""Results and errors as JSON, the same for every interface."""

from pydantic_core import to_json as serialise

from kb.errors import KBError, NotFoundError


def to_json(result: object) -> bytes:
    """Return a result or an error as JSON."""
    if isinstance(result, KBError):
        result = error_fields(result)
    return serialise(result, bytes_mode="base64", inf_nan_mode="null", fallback=str)


def error_fields(error: KBError) -> dict[str, object]:
    """Return the fields of an error's JSON object."""
    # A message may quote a file's name or an argument that is not valid Unicode.
    fields: dict[str, object] = {"error": str(error).encode(errors="replace").decode()}
    if isinstance(error, NotFoundError) and error.nearest:
        fields["nearest"] = error.nearest
    return fields
