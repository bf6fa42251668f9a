"""Real stores and the real encoder. A test that takes `db` or `kb` runs on both stores."""

import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from kb import KnowledgeBase
from tests.helpers import EXAMPLES, wipe
from tests.neo4j_server import Unavailable, neo4j_server

# A shell's background job ignores Ctrl-C, and so would every process that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ.setdefault("OMP_NUM_THREADS", "1")  # for torch, as in the `kb` command


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Let `-k "not neo4j"` leave out every test that needs a server, whatever its name."""
    for item in items:
        if "neo4j" in item.fixturenames:
            item.extra_keyword_matches.add("neo4j")


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and every worker must give a test the same name."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Each worker starts a Neo4j of its own. A given server can serve only one."""
    return 1 if os.environ.get("KB_TEST_NEO4J_URI") else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _own_environment():
    """A developer's own store is never touched."""
    with pytest.MonkeyPatch.context() as patch:
        for name in "KB_DB NEO4J_URI NEO4J_USERNAME NEO4J_PASSWORD NEO4J_DATABASE".split():
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    """As in the `kb` command. On a question's small products, more threads only wait and spin."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture(scope="session")
def neo4j(_own_environment):
    with ExitStack() as stack:
        try:
            server = stack.enter_context(neo4j_server())
        except Unavailable as reason:
            pytest.skip(f"Neo4j tests skipped: {reason}")
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("NEO4J_USERNAME", server.username)
        patch.setenv("NEO4J_PASSWORD", server.password)
        yield server


@pytest.fixture
def neo4j_db(neo4j):
    """The address of an empty Neo4j database."""
    wipe(neo4j)
    return neo4j.uri


@pytest.fixture(params=["embedded", "neo4j"])
def db(request, tmp_path):
    """The address of a store that doesn't exist yet."""
    if request.param == "neo4j":
        return request.getfixturevalue("neo4j_db")
    return str(tmp_path / "scripts.kb")


@pytest.fixture
def kb(db):
    with KnowledgeBase(db) as opened:
        yield opened


@pytest.fixture
def embedded(tmp_path):
    """An empty knowledge base, for what doesn't depend on the store."""
    with KnowledgeBase(tmp_path / "embedded.kb") as opened:
        yield opened


@pytest.fixture(scope="session")
def examples_file(tmp_path_factory):
    """An embedded store of the induced examples. Copy it to change it."""
    path = tmp_path_factory.mktemp("examples") / "scripts.kb"
    # With other threads than elsewhere, so that equal graphs show that threads don't matter.
    with KnowledgeBase(path) as opened, threadpool_limits(2, "blas"):
        opened.ingest(EXAMPLES)
        opened.induce()
    return path


@pytest.fixture(scope="session")
def examples(examples_file):
    with KnowledgeBase(examples_file) as opened:
        yield opened


@pytest.fixture(scope="session")
def examples_dump(examples, tmp_path_factory):
    return examples.dump(tmp_path_factory.mktemp("examples") / "dump.jsonl").path


@pytest.fixture(scope="module", params=["embedded", "neo4j"])
def examples_db(request, examples_file):
    """The address of the induced examples in each store. Not for modules that also use `db`."""
    if request.param == "embedded":
        return str(examples_file)
    server = request.getfixturevalue("neo4j")
    wipe(server)
    with KnowledgeBase(server.uri) as opened:
        opened.restore(request.getfixturevalue("examples_dump"))
    return server.uri


@pytest.fixture(scope="module")
def either_examples(examples_db):
    with KnowledgeBase(examples_db) as opened:
        yield opened


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora."""
    folder = Path(os.environ.get("KB_DATA", EXAMPLES.parent.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("The public corpora are absent. Set KB_DATA.")
    return folder
