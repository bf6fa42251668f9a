"""The command, as people and programs run it."""

import json
import os
import subprocess
import sys

import pytest

from tests.helpers import BUS, EXAMPLES, KB, call_kb, run_kb, write_sequences


def test_the_main_job(db):
    assert "20 sequences" in run_kb("ingest", EXAMPLES / "riding-a-bus.jsonl", "--db", db).stdout
    assert "kb induce" in run_kb("before", "pay", "--scenario", BUS, "--db", db).stderr
    assert BUS in run_kb("--db", db, "induce").stdout
    result = run_kb("before", "pay the fare", "--scenario", BUS, "--json", env={"KB_DB": db})
    answer = json.loads(result.stdout)
    assert (result.returncode, result.stderr, answer["scenario"]) == (0, "", BUS)
    contract = "id label support frequency position confidence against share".split()
    assert set(contract) <= set(answer["events"][0])


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["before", "feed the giraffe", "-s", BUS], 1, "Nearest"),
        (["show", "riding bus"], 1, f"Did you mean '{BUS}'"),
        (["cypher", "MATCH (n) DELETE n"], 1, "refused"),
        (["cypher", "RETURN date('99999-01-01')"], 1, "Error"),
        (["cypher", "RETURN 1", "--param", "x"], 2, "name=value"),
        (["induce", "--method", "magic"], 2, "consensus"),
        (["before"], 2, "Missing argument"),
    ],
)
def test_failures_go_to_stderr_with_their_exit_code(examples_file, arguments, code, said):
    result = run_kb(*arguments, "--db", examples_file)
    assert (result.returncode, result.stdout) == (code, "")
    assert said in result.stderr
    assert "Traceback" not in result.stderr


def test_each_unmatched_phrase_of_a_pair_gets_its_own_offers(examples_file):
    def said(*question):
        return call_kb(*question, "-s", BUS, "--db", examples_file).stderr

    phrases = "fly to mars", "land on mars"
    together = said("order", *phrases)
    for phrase in phrases:
        alone = said("before", phrase)
        assert "Nearest" in alone
        assert alone in together


def test_batch_gives_a_reply_for_each_line(examples_file):
    lines = [
        '{"op": "before", "event": "pay the fare"}',
        "not json",
        '{"op": "remove", "scenario": "making tea"}',
        '{"op": ["before"]}',
        '{"op": "before", "evnet": "pay"}',
        '{"op": "before", "event": "\\ud800"}',
        '{"op": "before", "event": "pay", "scenario": "nowhere"}',
        "",
        '{"op": "same", "first": "board", "second": "get on the bus"}',
    ]
    result = run_kb("batch", "--db", examples_file, stdin="\n".join(lines))
    replies = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == 0
    assert ["error" in reply for reply in replies] == [False, *[True] * 7, False]


def test_batch_replies_before_its_input_ends(examples_file):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([KB, "batch", "--db", examples_file], **pipes) as process:
        print('{"op": "match", "event": "pay the fare"}', file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["events"]


def test_text_is_neither_markup_nor_a_terminal_command(tmp_path):
    steps = ["[bold]press[/] the :smile: key", "\x1b[2Jwipe the écran"]
    environment = {"KB_DB": str(tmp_path / "s.kb"), "PYTHONIOENCODING": "ascii"}
    run_kb("ingest", write_sequences(tmp_path / "s.jsonl", "[/x]", [steps]), env=environment)
    run_kb("induce", env=environment)
    for arguments in ["show", "[/x]"], ["sequences", "[/x]"], ["before", steps[1]]:
        output = run_kb(*arguments, env=environment).stdout
        assert steps[0] in output
        assert "\x1b" not in output


def test_help_loads_no_library():
    program = (
        "import sys; from kb.cli import run; sys.argv = ['kb', '--help']\n"
        "try: run()\n"
        "finally: assert not {'numpy', 'ladybug', 'pydantic'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_a_question_loads_nothing_that_only_building_needs(examples_file):
    unwanted = {"scipy", "kb.jobs.inducing", "kb.store.dump", "kb.cli.ingest"}
    program = (
        "import sys; from kb.cli import run\n"
        "try: run()\n"
        f"finally: print(sorted({unwanted} & set(sys.modules)))"
    )
    asked = ["ask", "What happens before I hand over the money on a bus?", "--db", examples_file]
    done = subprocess.run([sys.executable, "-c", program, *asked], capture_output=True, text=True)
    assert "get on the bus" in done.stdout
    assert done.stdout.splitlines()[-1] == "[]"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="This system has no /dev/full.")
def test_output_to_a_full_disk_is_a_clear_error(examples_file):
    with open("/dev/full", "w") as full:
        command = [KB, "show", BUS, "--json", "--db", examples_file]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode
    assert done.stderr.startswith("Error: The output can't be written: No space left")
