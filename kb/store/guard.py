"""The guard keeps a user's Cypher to reading the graph, within limits of time and memory.

Neither engine's read-only mode stops a query from reading files or loading extensions.
"""

import pickle
import re
from functools import partial

from kb.english.wording import check_text
from kb.errors import QueryError
from kb.store.dialect import QUOTED_OR_COMMENT, code_of
from kb.store.driver import Row
from kb.store.isolation import MOST_BYTES, CrashError, read_isolated
from kb.store.store import Store

_MOST_CHARACTERS = 100_000
_GRACE_SECONDS = 0.5  # for the database's own timeout, which spares a new process
_STARTS_A_READ = re.compile(
    r"\s*+(?:CYPHER\s++\d++\s)?[\s{]*+"
    r"(?:MATCH|OPTIONAL|WITH|UNWIND|RETURN|CALL|LET|FILTER|FOR|WHEN|FINISH)\b",
    re.IGNORECASE,
)
# What follows a word that is a variable. A write that slips by as one is stopped by the engine.
_AFTER_A_VARIABLE = r"(?:AS|ORDER|SKIP|LIMIT|RETURN|WITH|WHERE|MATCH|AND|OR|IS|IN|ASC|DESC)\b"
_REFUSED = re.compile(
    rf"""
    # A keyword, but not as a property, parameter, label, alias or map key.
    (?<![\w.$:])(?<!\bAS\s)
    (?:CREATE|MERGE|SET|DELETE|REMOVE|DROP|INSERT|FOREACH|USE|SHOW|TERMINATE)\b
    (?=\s*+(?!{_AFTER_A_VARIABLE})[\w(`])
    | (?<![A-Z_])LOAD\s*+(?:FROM|CSV|WITH\s*+HEADERS|EXTENSION)\b
    | (?<![A-Z_])CALL\b\s*+(?!{_AFTER_A_VARIABLE}\s)[\w`]
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NAME = re.compile(r"(?P<name>[\w`]++(?:\s*+\.\s*+[\w`]++)*+)(?P<called>\s*+\()?")
_BUILT_IN_FUNCTION = re.compile(
    r"\w+|(?:date|datetime|time|localtime|localdatetime|duration|point|vector)(?:\.\w+)+"
    r"|(?:coll|string|uuid)\.\w+",  # these came with Cypher 25
    re.IGNORECASE,
)


def ask(store: Store, query: str, parameters: Row, timeout: float, limit: int) -> list[Row]:
    """Give the first rows of a user's query, if all it does is read. It runs in another process."""
    work = partial(_rows, read_only(query), parameters, timeout, limit)
    try:
        return read_isolated(store, work, timeout + _GRACE_SECONDS)
    except TimeoutError as error:
        raise _timed_out(timeout) from error
    except MemoryError as error:
        message = f"The query needs more than {MOST_BYTES >> 30} GB of memory. Narrow it."
        raise QueryError(message) from error
    except CrashError as error:
        raise QueryError(
            f"The query crashed the engine. {error}. The store is unchanged."
        ) from error
    except (pickle.PickleError, TypeError, AttributeError) as error:
        raise QueryError(f"A parameter is no plain value: {error}") from error


def _rows(query: str, parameters: Row, timeout: float, limit: int, store: Store) -> list[Row]:
    try:
        return store.run_untrusted(query, parameters, timeout, limit)
    except TimeoutError as error:
        raise _timed_out(timeout) from error
    except (ValueError, TypeError, ArithmeticError) as error:
        raise QueryError(f"The query has a value that can't be converted: {error}") from error


def _timed_out(seconds: float) -> QueryError:
    return QueryError(f"The query timed out after {seconds:g} s. Narrow it, or raise --timeout.")


def read_only(query: str) -> str:
    """Refuse a query that does more than read, and return any other without its comments.

    The engines end comments differently.
    """
    check_text(query, "The query", _MOST_CHARACTERS)
    if re.search(r"\\[uU]", query):  # Neo4j resolves these before it finds the strings
        raise QueryError("Write the character itself, or use a parameter, not a \\u escape.")
    query = QUOTED_OR_COMMENT.sub(_without_comment, query)
    query = query.strip().rstrip("; \t\r\n")
    code = code_of(query)
    if ";" in code:
        raise QueryError("Give one statement at a time.")
    if (refused := _REFUSED.search(code)) or not _STARTS_A_READ.match(code):
        word = (refused[0] if refused else code).split()[:1] or ["An empty query"]
        raise QueryError(
            f"{word[0].rstrip('(')} is refused: a query may only read the graph, with MATCH, "
            "UNWIND, WITH and RETURN. Use `kb ingest` and `kb correct` to change it."
        )
    if re.search(r"(?i)(?<![A-Z_])s['\"]", code):  # its braces hold code that can't be seen here
        raise QueryError("An interpolated string is refused. Join the parts with +.")
    for found in _NAME.finditer(code):
        if found["called"] and not _BUILT_IN_FUNCTION.fullmatch(found["name"]):
            raise QueryError(f"{found['name'][:100]} is refused: only built-in functions may run.")
    return query


def _without_comment(found: re.Match[str]) -> str:
    if found["unclosed"]:
        raise QueryError(f"The query opens a {found[0]} and never closes it.")
    return " " if found["comment"] else found[0]
