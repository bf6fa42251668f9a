import json
import os
import subprocess
import sys
from pathlib import Path

import ladybug
import neo4j
from typer.testing import CliRunner

from kb.cli import load_commands

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
KB = str(Path(sys.executable).with_name("kb"))
BUS = "riding a bus"

_NODES = "Scenario Sequence Step Event Participant Correction".split()
_LINKS = "HAS_SEQUENCE HAS_STEP HAS_EVENT PARAPHRASE_OF INVOLVES".split()
_LINKS += "PRECEDES BEFORE NEXT ALTERNATIVE_TO EXPANDS_TO".split()


def run_kb(*arguments, stdin="", env=None, **options):
    """The installed command, as a user runs it. `env` adds to the environment."""
    options["env"] = os.environ | (env or {})
    command = [KB, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, **options)


def call_kb(*arguments):
    """A command within this process, which is quicker. A `KBError` is raised, not printed."""
    return CliRunner().invoke(load_commands(), list(map(str, arguments)), catch_exceptions=False)


def example(name):
    return [json.loads(line)["steps"] for line in (EXAMPLES / name).read_text().splitlines()]


def write_sequences(path, scenario, sequences):
    """A JSON Lines file from lists of steps, or from such lists by key."""
    keyed = sequences.items() if isinstance(sequences, dict) else enumerate(sequences)
    lines = (json.dumps({"scenario": scenario, "id": key, "steps": steps}) for key, steps in keyed)
    path.write_text("\n".join(lines) + "\n")
    return path


def induced(kb, sequences, scenario="test", **options):
    kb.add(scenario, sequences)
    kb.induce(scenario, **options)
    return kb.show(scenario)


def labels(answer):
    return [event.label for event in answer.events]


def everything(kb):
    """Every node and relationship of the schema, and each model's bytes."""
    queries = [f"MATCH (n:{label}) RETURN n" for label in _NODES]
    queries += [f"MATCH (a)-[r:{link}]->(b) RETURN a.id, r, b.id" for link in _LINKS]
    queries.append("MATCH (m:Model) RETURN m.id, m.digest")
    return {q: sorted(json.dumps(r, sort_keys=True) for r in kb.cypher(q).rows) for q in queries}


def run_on_neo4j(server, query):
    with neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver:
        return [record.data() for record in driver.execute_query(query).records]


def wipe(server):
    """In batches, which a server with little memory for a transaction needs."""
    with neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver:
        for pattern in ("()-[x]->()", "(x)"):
            with driver.session() as session:
                session.run(f"MATCH {pattern} CALL (x) {{ DELETE x }} IN TRANSACTIONS").consume()


def directly(path, *statements):
    """The last statement's rows, from an owner's own session on an embedded store."""
    with ladybug.Database(path) as database, ladybug.Connection(database) as connection:
        return [connection.execute(statement).get_all() for statement in statements][-1]
