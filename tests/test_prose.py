"""Stories as sequences, and pairs mined from prose."""

import gzip
import json
import sys
from itertools import count

import pytest

from kb import EventFrame, InputError, MinedPair, SetupError
from kb.english.sentences import sentences
from kb.prose import pair_rankers, parsing
from kb.prose.mining import mine
from kb.prose.stories import story_clauses
from tests import loading
from tests.helpers import BUS, labels, run_kb

RIDES = [
    "I waited at the stop. The bus arrived. Before I sat down, I paid the fare. I got off the bus.",
    "We waited at the stop. It was cold. We sat down after we paid the fare. We got off the bus.",
    "Ann waited at the stop. The bus arrived. She paid the fare and sat down. She got off the bus.",
]


def steps(text):
    return [clause.text for clause in story_clauses(sentences(text))]


def mined(text):
    return [(pair.first, pair.second) for pair in mine([(text, "test")])]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I paid the fare and sat down.", ["pay the fare", "sit down"]),
        ("The bus arrived.", ["The bus arrived"]),
        ("I washed and dried the dishes.", ["wash the dishes", "dry the dishes"]),
        ("Tom started to read.", ["read"]),
        ("Before I paid, I took out my wallet.", ["take out my wallet", "pay"]),
        ("I took out my wallet before I paid.", ["take out my wallet", "pay"]),
        ("I sat down after I showed my ticket.", ["show my ticket", "sit down"]),
        ("After showing my ticket, I sat down.", ["show my ticket", "sit down"]),
        ("I got off when the bus stopped.", ["the bus stopped", "get off"]),
        (
            "Before leaving, I ate lunch and locked the door.",
            ["eat lunch", "lock the door", "leave"],
        ),
        ("I left. I paid. Before that, I ate dinner.", ["leave", "eat dinner", "pay"]),
        ("If it rains, I take a taxi.", ["take a taxi"]),
    ],
)
def test_a_story_gives_its_events_in_the_order_they_happen(text, expected):
    assert steps(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The bus was very old.",
        "I didn't read my book.",
        "Nobody paid the fare.",
        "I wanted to buy a coffee.",
        "I could take a taxi.",
        "Did you pay the fare?",
        '"I paid the fare."',
    ],
)
def test_what_does_not_happen_is_dropped(text):
    assert steps(text) == []


def test_stories_induce_a_graph_in_the_order_of_events(embedded, tmp_path):
    (file := tmp_path / "rides.txt").write_text("\n\n".join([*RIDES, "It was a nice day."]))
    result = embedded.ingest(file, scenario=BUS, format="stories")
    assert (result.added, result.skipped) == (3, 1)
    assert embedded.ingest(file, scenario=BUS, format="stories").added == 0
    embedded.induce()
    before = labels(embedded.before("sit down"))
    assert (before[0], before[-1]) == ("wait at the stop", "pay the fare")


def test_stories_in_json_lines_keep_their_scenario_and_key(embedded, tmp_path):
    story = {"scenario": BUS, "id": "ann", "text": "I got on.\n\nI paid the fare."}
    (tmp_path / "rides.jsonl").write_text(json.dumps(story))
    embedded.ingest(tmp_path / "rides.jsonl", format="stories")
    [sequence] = embedded.sequences(BUS).sequences
    assert (sequence.key, sequence.steps) == ("ann", ["get on", "pay the fare"])


@pytest.mark.parametrize(
    "content",
    [
        "We’ll board it and sit down.\n\nI walked to the cafe\u0301.",
        "We'll board it and sit down.\r\rI walked to the café.\r",
        "We'll board it and sit down.\r\n\xa0\r\nI walked to the café.",
        json.dumps([{"text": "We’ll board it and sit down."}, {"text": "I walked to the café."}]),
    ],
    ids=["word processor", "old line ends", "no-break space", "list"],
)
def test_how_stories_were_saved_does_not_matter(tmp_path, content):
    found = loading.steps(tmp_path, "rides.txt", content, format="stories")
    assert found == [["board it", "sit down"], ["walk to the café"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('// rides\n{"text": "I paid."}', "line 1, column 1: not JSON"),
        ('{"story": "I paid."}', 'line 1: there is no "text"'),
        ("I paid.\n\nI " + "ran and " * 300 + "left.", "story 2: a sentence has 2,407 char"),
        ("I paid. " * 1001, "1,001 sentences"),
    ],
    ids=["comment", "no text", "long sentence", "long story"],
)
def test_bad_stories_are_refused(embedded, tmp_path, content, message):
    (tmp_path / "bad.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        embedded.ingest(tmp_path / "bad.txt", format="stories")


@pytest.mark.parametrize(
    "text",
    [
        "She found a seat and then opened her book.",
        "She opened her book after finding a seat.",
        "After she had found a seat, she quickly opened the book.",
        "Before opening a book, Ann found her seat.",
        "You should find a seat before you open a book.",
        "Once she found a seat, she opened her book.",
    ],
)
def test_a_pair_shows_neither_the_cue_nor_the_telling(text):
    [pair] = mine([(text, "test")])
    assert (pair.first, pair.second) == ("find seat", "open book")
    assert pair.first_frame == EventFrame(verb="find", arguments=["seat"])
    assert pair.second_frame == EventFrame(verb="open", arguments=["book"])


def test_a_shared_subject_stands_in_both_events():
    text = "The driver opened the doors and then started the engine."
    assert mined(text) == [("driver open door", "driver start engine")]


@pytest.mark.parametrize(
    "text",
    [
        "She found a seat and opened her book.",
        "She looked after the children.",
        "She did not pay before she left.",
        "She once visited the town and loved it.",
    ],
)
def test_no_pair_is_mined_without_a_rule(text):
    assert mined(text) == []


def test_mining_streams():
    endless = ((f"She paid before she left bus {number}.", "test") for number in count())
    assert next(mine(endless)).first == "pay"


def test_mining_reads_text_json_lines_and_tables(embedded, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    (folder / "a.txt.gz").write_bytes(gzip.compress(b"She paid\nbefore she left."))
    (folder / "b.jsonl").write_text('{"text": "He ate before he slept."}\n')
    (folder / "c.csv").write_text('part,text\n1,"After she cooked, she ate."\n')
    (folder / "d.png").write_bytes(b"\x89PNG\xff")
    assert [pair.first for pair in embedded.mine(folder)] == ["pay", "eat", "cook"]
    with pytest.raises(InputError, match=r"d\.png: it is not UTF-8"):
        list(embedded.mine(folder / "d.png"))
    with pytest.raises(InputError, match="No such file"):
        embedded.mine(folder, tmp_path / "absent.txt")


def test_the_command_writes_json_lines_and_creates_no_store(tmp_path):
    done = run_kb("mine", "-", stdin="She opened her book after finding a seat.", cwd=tmp_path)
    assert json.loads(done.stdout)["first"] == "find seat"
    assert "Found 1 pair." in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_missing_parser_names_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr(parsing, "MODEL", "en_absent_model")
    with pytest.raises(SetupError, match="python -m spacy download en_absent_model"):
        parsing.load_parser.__wrapped__()
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(SetupError, match=r"pip install 'scriptkb\[prose\]'"):
        parsing.load_parser.__wrapped__()


def pair(first, second):
    frames = [
        EventFrame(verb=text.split()[0], arguments=text.split()[1:]) for text in (first, second)
    ]
    return MinedPair(
        first=first,
        second=second,
        first_frame=frames[0],
        second_frame=frames[1],
        rule="then",
        sentence="",
        source="",
    )


def test_embeddings_order_verb_pairs_that_counts_never_saw():
    training = [pair("buy", "cook"), pair("cook", "eat")] * 50
    test = [pair("buy", "eat"), pair("cook", "buy")]
    unseen, reversed_ = pair_rankers.verb_frequency(training, test)
    assert unseen == 0 > reversed_
    unseen, reversed_ = pair_rankers.event_embedding(training, test)
    assert unseen > 0 > reversed_


def test_only_the_full_model_sees_arguments():
    training = [pair("take ticket", "take seat")] * 100
    assert pair_rankers.event_embedding(training, training[:1]) > 0
    assert pair_rankers.event_embedding(training, training[:1], with_arguments=False) == 0


def test_irregular_verbs_get_their_base_form():
    story = "I swam the lake slowly. I ground the beans. I drank the tea. We drank tea."
    assert steps(story) == ["swim the lake slowly", "grind the beans", "drink the tea", "drink tea"]


@pytest.mark.parametrize(
    "story",
    [
        "# Riding home\nI paid the **fare**. I took [a seat](seat.html).",
        "<h2>Riding home</h2><p>I paid the <em>fare</em></p><p>I took&nbsp;a seat.<br /></p>",
        "    I paid the _fare_.\n> I took a `seat`.",
    ],
)
def test_markup_is_not_kept_in_steps(tmp_path, story):
    assert loading.steps(tmp_path, "t.txt", story, format="stories") == [
        ["pay the fare", "take a seat"]
    ]


def test_mining_reads_curly_apostrophes():
    text = (
        "We'll wash the cup before we pour the tea. I didn't pay before I took the driver's seat."
    )
    assert mined(text.replace("'", "’")) == mined(text) == [("wash cup", "pour tea")]
