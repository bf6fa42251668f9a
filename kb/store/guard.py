"""Keeps a user's Cypher to reading the graph.

Neither engine's read-only mode stops a query from reading files or loading extensions.
"""

import re

from kb.errors import QueryError

_MOST_CHARACTERS = 100_000
_QUOTED_OR_COMMENT = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`|(?P<comment>//[^\r\n]*+|/\*.*?(?:\*/|$))""",
    re.DOTALL,
)
_STARTS_A_READ = re.compile(r"\s*(?:MATCH|OPTIONAL|WITH|UNWIND|RETURN|CALL)\b", re.IGNORECASE)
_REFUSED = re.compile(
    r"""
    # A keyword, but not as a property, parameter, label, alias or map key.
    (?<![\w.$:])(?<!\bAS\s)
    (?:CREATE|MERGE|SET|DELETE|REMOVE|DROP|INSERT|FOREACH|USE)\b(?=\s*+[\w(`])
    | (?<![A-Z_])LOAD\s*+(?:FROM|CSV|WITH|EXTENSION)\b
    | (?<![A-Z_])CALL\b\s*+(?!(?:AS|ORDER|LIMIT|RETURN|AND|OR|IS|IN)\s)[\w`]
    # A plug-in's function.
    | (?<![\w`])(?!(?:date|datetime|time|localtime|localdatetime|duration|point|vector)\.)
      [\w`]++(?:\s*+\.\s*+[\w`]++)++\s*+\(
    """,
    re.IGNORECASE | re.VERBOSE,
)


def read_only(query: str) -> str:
    """The query without comments, which the engines end differently, if all it does is read."""
    if len(query) > _MOST_CHARACTERS:
        raise QueryError(f"A query may have at most {_MOST_CHARACTERS:,} characters.")
    if re.search(r"\\[uU]", query):  # Neo4j resolves these before it finds the strings
        raise QueryError("Write the character itself, or use a parameter, not a \\u escape.")
    query = _QUOTED_OR_COMMENT.sub(lambda found: " " if found["comment"] else found[0], query)
    query = query.strip().rstrip("; \t\r\n")
    code = _QUOTED_OR_COMMENT.sub(lambda found: found[0][0] * 2, query)
    # The engines count more characters as spaces than regular expressions do.
    code = re.sub(r"[^\x21-\x7e]+", " ", code)
    if ";" in code:
        raise QueryError("Give one statement at a time.")
    if (refused := _REFUSED.search(code)) or not _STARTS_A_READ.match(code):
        word = (refused[0] if refused else code).split()[:1] or ["An empty query"]
        raise QueryError(
            f"{word[0].rstrip('(')} is refused: a query may only read the graph, with MATCH, "
            "UNWIND, WITH and RETURN. Use `kb ingest` and `kb correct` to change it."
        )
    return query
