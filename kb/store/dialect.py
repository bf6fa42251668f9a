"""A query's code apart from its strings, and how the embedded engine spells Neo4j's idioms."""

import re

QUOTED_OR_COMMENT = re.compile(
    r"""
    '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | `[^`]*+`
    | (?P<comment>//[^\r\n]*+|/\*.*?(?:\*/|$))
    | (?P<unclosed>['"`])
    """,
    re.DOTALL | re.VERBOSE,
)


def code_of(query: str) -> str:
    """Return a query that has no comments with its strings emptied and its spaces made plain."""
    code = QUOTED_OR_COMMENT.sub(lambda found: found[0][0] * 2, query)
    # The engines count more characters as spaces than regular expressions do.
    return re.sub(r"[^\x21-\x7e]+", " ", code)


# A call of one of Neo4j's functions, and what to write for it.
FUNCTIONS = {
    "type(r)": "label(r)",
    "toString(x)": "cast(x, 'STRING')",
    "toInteger(x)": "cast(x, 'INT64')",
    "toFloat(x)": "cast(x, 'DOUBLE')",
    "toBoolean(text)": "cast(text, 'BOOLEAN')",
    "elementId(a)": "a.id",
    "head(list)": "list[1]",
    "last(list)": "list[-1]",
    "tail(list)": "list[2:]",
    "isEmpty(list)": "size(list) = 0",
    "split(text, ' ')": "string_split(text, ' ')",
    "char_length(text)": "size(text)",
    "reduce(s = 0, n IN list | s + n)": "list_reduce(list, (s, n) -> s + n)",
    "rand()": "random()",
    "randomUUID()": "gen_random_uuid()",
    "datetime()": "current_timestamp()",
}
# A pattern that finds an idiom in a query's code, and the advice for it.
_IDIOMS = {
    **{
        rf"(?<![\w.]){theirs.partition('(')[0]} ?\(": f"For {theirs}, write {ours}."
        for theirs, ours in FUNCTIONS.items()
    },
    r"\bshortestPath ?\(|(?:= ?|MATCH )(?:ANY )?SHORTEST\b": (
        "For a shortest path, write p = (a)-[:PRECEDES* SHORTEST]->(b)."
    ),
    r"\ballShortestPaths ?\(|(?:= ?|MATCH )ALL SHORTEST\b": (
        "For all shortest paths, write p = (a)-[:PRECEDES* ALL SHORTEST]->(b)."
    ),
    r"[->)] ?(?:\{ ?\d{0,9} ?, ?\d{0,9} ?\}|\{\d{1,9}\}) ?\(|[->][+*] ?\(": (
        "For a quantified path such as -[:PRECEDES]->{1,3}, write -[:PRECEDES*1..3]->."
    ),
    r"\{ ?\.[\w*]": "For the map projection a {.label}, write {label: a.label} or properties(a).",
    r"\[ ?\w++ IN\b": (
        "For [n IN list WHERE n > 1 | n + 1], write "
        "list_transform(list_filter(list, n -> n > 1), n -> n + 1)."
    ),
    r"\[ ?\([^()]{0,200}\) ?<?-|\bCOLLECT ?\{": (
        "For a pattern comprehension or COLLECT { … }, use OPTIONAL MATCH and collect()."
    ),
    r"\b(?:COUNT|EXISTS) ?\{ ?\(|\bexists ?\( ?\(": (
        "A subquery needs MATCH: EXISTS { MATCH (a)-[:BEFORE]->(:Event) }, and likewise COUNT."
    ),
    r"\bCALL ?[{(]": "For CALL { … }, use WITH and OPTIONAL MATCH.",
    r"\b(?:startNode|endNode) ?\(": "For startNode(r) and endNode(r), name both: (a)-[r]->(b).",
    r"\b(?:WHERE|AND|OR|NOT) \w++:\w": "For the test a:Event, write label(a) = 'Event'.",
    r"[(\[]\w*+:\w++ WHERE\b": "Move a WHERE inside a pattern to after the pattern.",
    r"\bround ?\([^(),]{1,200}\)": "For round(x), write round(x, 0).",
    r"\bsubstring ?\([^(),]{1,200},[^(),]{1,200}\)": (
        "substring takes a length too, and counts from 1: substring(text, 1, 3)."
    ),
    r"\w\[0\]": "Lists count from 1: for list[0], write list[1].",
    r":Scriptkb\w": "Nodes have no marks here: for :ScriptkbEvent, write :Event.",
    r"^ ?CYPHER \d": "Leave out CYPHER and its version.",
    r"(?<![\w.])LET \w++ ?=": "For LET n = 1, write WITH *, 1 AS n.",
    r"(?<![\w.:])FILTER [\w(]": "For FILTER, write WITH * WHERE.",
    r"(?<![\w.])FOR \w++ IN\b": "For FOR n IN list, write UNWIND list AS n.",
    r"(?<![\w.:])NEXT (?:MATCH|RETURN|WITH|UNWIND|LET|FILTER)\b": "For RETURN … NEXT, write WITH.",
    r"(?<![\w.])OFFSET [\d$]": "For OFFSET, write SKIP.",
}


def with_equivalents(error: str, query: str) -> str:
    """Return the embedded engine's error, with what to write for each Neo4j idiom in the query."""
    code = code_of(query)
    advice = [text for idiom, text in _IDIOMS.items() if re.search(idiom, code, re.IGNORECASE)]
    if not advice:
        return error
    return "\n".join([error, "The embedded store's Cypher differs from Neo4j's.", *advice])
