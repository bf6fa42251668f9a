"""`check` on runbooks in free text, where a step may be misread."""

import json

import pytest

from kb import KnowledgeBase
from kb.library import scripts
from tests.helpers import BUS, call_kb
from training.splits import held_out

CERTIFICATE = "renewing a TLS certificate"
RUNBOOK = [
    "Create a new private key for the host",
    "Build the certificate signing request",
    "Send the request off to the certificate authority",
    "Download the certificate that they issue",
    "Install the new certificate on the server",
    "Reload the web server so that it takes effect",
    "Verify that the site serves the new certificate",
]
FAILOVER = ["Acknowledge the alert", "Stop the primary", "Promote the replica", "Update DNS"]


@pytest.fixture(scope="module")
def runbooks(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("runbooks") / "runbooks.kb") as kb:
        written = scripts()[CERTIFICATE].sequences
        kb.add(CERTIFICATE, [[step.text for step in steps] for steps in written])
        endings = "report, ticket, summary, timeline, postmortem, review, memo, email".split(", ")
        sequences = [[*FAILOVER, f"Write the {ending}"] for ending in endings]
        sequences += [[FAILOVER[0], *FAILOVER[2:], f"Close the {ending}"] for ending in endings[:4]]
        kb.add("failover", sequences)
        kb.induce()
        yield kb


def misordered(kb, steps, scenario=CERTIFICATE):
    return [p for p in kb.check(steps, scenario).problems if p.kind == "misordered"]


def test_a_sound_runbook_in_new_words_passes(runbooks):
    assert misordered(runbooks, RUNBOOK) == []


@pytest.mark.parametrize(("step", "place"), [(3, 0), (5, 1), (0, 6), (6, 2)])
def test_a_moved_step_is_one_problem(runbooks, step, place):
    steps = list(RUNBOOK)
    steps.insert(place, steps.pop(step))
    (problem,) = misordered(runbooks, steps)
    assert (problem.at, problem.step) == (place, RUNBOOK[step])
    assert problem.support > problem.against
    assert 0.5 < problem.probability < 1


def test_a_swap_names_both_steps(runbooks):
    steps = [RUNBOOK[n] for n in (0, 5, 2, 3, 4, 1, 6)]
    assert {1, 5} <= {at for p in misordered(runbooks, steps) for at in (p.at, p.other_at)}


def test_a_reversed_runbook_has_several_problems(runbooks):
    assert len(misordered(runbooks, RUNBOOK[::-1])) > 1


def test_neighbours_that_eight_writers_order_may_not_change_places(runbooks):
    steps = [FAILOVER[n] for n in (0, 2, 1, 3)]
    (problem,) = misordered(runbooks, steps, "failover")
    assert ({problem.at, problem.other_at}, problem.support, problem.against) == ({1, 2}, 8, 0)


def test_an_order_that_the_owner_has_lifted_is_no_problem(embedded):
    embedded.add("failover", [FAILOVER] * 12)
    embedded.induce()
    embedded.forbid_order("failover", *FAILOVER[1:3])
    assert misordered(embedded, [FAILOVER[n] for n in (0, 2, 1, 3)], "failover") == []


def test_strict_exits_with_1_on_problems(examples, examples_file):
    sound = [event.label for event in examples.typical(BUS).events]

    def run(steps, *options):
        done = call_kb("check", *steps, *options, "-s", BUS, "--db", examples_file, "--json")
        return done.exit_code, bool(json.loads(done.stdout)["problems"])

    assert run(sound, "--strict") == (0, False)
    assert run(sound[::-1], "--strict") == (1, True)
    assert run(sound[::-1]) == (0, True)


@pytest.mark.parametrize("writers", [1, 3, 6])
def test_few_writers_seldom_raise_an_alarm_on_another_ones_list(embedded, writers):
    told = {
        script.name: [[step.text for step in steps] for steps in script.sequences]
        for script in held_out()[:20]
    }
    for name, sequences in told.items():
        embedded.add(name, sequences[:writers])
    embedded.induce()
    alarms = [embedded.check(steps, name).problems for name in told for steps in told[name][6:]]
    assert sum(map(bool, alarms)) <= 0.15 * len(alarms)


def test_a_run_of_the_only_runbook_must_be_whole_and_in_order(embedded):
    embedded.add("failover", [FAILOVER])
    embedded.induce()
    steps = [FAILOVER[2], FAILOVER[1], "Point the DNS record at the replica"]
    assert {p.kind for p in embedded.check(steps, "failover").problems} == {"missing", "misordered"}
