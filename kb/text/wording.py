"""The form in which steps are compared. The stored text is never changed."""

import unicodedata


def wording(text: str) -> str:
    """Lower case, single spaces and no final stop.

    >>> wording("  Open  the door .")
    'open the door'
    """
    plain = " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())
    return plain.rstrip(" .!,;") or plain
