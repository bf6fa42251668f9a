"""Users' text in XML."""

import re
from xml.etree.ElementTree import Element, tostring

# XML 1.0 has no way to write these, not even as references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def xml_document(root: Element | str) -> str:
    body = root if isinstance(root, str) else tostring(root, encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _FORBIDDEN.sub("\ufffd", body) + "\n"
