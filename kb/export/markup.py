"""Users' text in exported files."""

import re
from xml.etree.ElementTree import Element, tostring

# Terminals obey control characters, and XML 1.0 can't hold most of these, not even as references.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str, replacement: str = "\ufffd") -> str:
    """Returns the text with no control characters but tabs and line breaks."""
    return _UNPRINTABLE.sub(replacement, text)


def xml_document(root: Element) -> str:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{printable(tostring(root, "unicode"))}\n'
