"""Scenarios in other languages, their negation, and encoders other than the default."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from huggingface_hub.constants import HF_ASSETS_CACHE

from kb import KnowledgeBase
from kb.embedding.encoder import load_encoder, plain_encoder
from kb.english.language import is_foreign
from kb.english.negation import is_negated
from kb.english.wording import wording
from kb.library import scripts
from kb.settings import DEFAULT_ENCODER, FULL_ENCODER, MULTILINGUAL_ENCODER
from tests.helpers import example, induced

E5 = "intfloat/e5-small-v2"
DRIVING = [
    ["Tür öffnen", "Einsteigen", "Gurt anlegen", "Motor einschalten", "Losfahren"],
    ["Die Autotür öffnen", "Ins Auto steigen", "Den Gurt anlegen", "Den Motor starten", "Fahren"],
    ["Tür aufmachen", "Sich anschnallen", "Den Motor einschalten", "Langsam losfahren"],
    ["Öffne die Tür", "Steig ein", "Leg den Sicherheitsgurt an", "Starte den Motor", "Fahr los"],
]


def encoders(kb):
    rows = kb.cypher("MATCH (s:Scenario) RETURN s.name AS name, s.settings AS settings").rows
    return {row["name"]: json.loads(row["settings"])["encoder"] for row in rows}


@pytest.mark.parametrize(
    "steps",
    [
        "ouvrir la porte; mettre la ceinture; démarrer le moteur; desserrer le frein",
        "hervir el agua; añadir la pasta; escurrir; servir con salsa",
        "aprire la porta; allacciare la cintura; accendere il motore",
        "water koken; thee in de pot doen; laten trekken; inschenken",
        "zagotuj wodę; wsyp herbatę; zalej wrzątkiem",
        "открыть дверь; завести мотор",
        "开门; 上车",
    ],
)
def test_other_languages_are_told(steps):
    assert is_foreign(steps.split("; "))


@pytest.mark.parametrize(
    "steps",
    [
        "kubectl cordon; systemctl restart nginx; journalctl; etcdctl defrag; chmod",
        "sauté the soffritto; add gnocchi; add passata and pecorino; serve al dente",
        "xqz vbn; qwrt plk; zzkj mmnb",
        "A_SUBMITTED; ME21N; 1234; ☕",
        "ciao",
        "measure Δ",
    ],
)
def test_in_doubt_it_is_english(steps):
    assert not is_foreign(steps.split("; "))


def test_the_library_is_english_throughout():
    for script in scripts().values():
        assert not is_foreign(step.text for step in script.sequences[0]), script.name


NEGATED = """den Motor nicht einschalten | kein Wasser zugeben | wenn es piept, nicht öffnen
ne pas démarrer le moteur | n'allumez jamais le four | no encender el motor | el motor no arranca
non accendere il motore | não ligar o motor | de motor niet starten | starta inte motorn
start ikke motoren | nie włączaj silnika | не включайте двигатель"""
AFFIRMED = """Motor einschalten | prüfen, dass der Motor nicht läuft | nicht vergessen zu zahlen
wenn er nicht läuft, den Motor starten | n'oubliez pas de payer | no olvides pagar
vérifier que le four n'est pas chaud | faire un pas en avant | colocar o bolo no forno
heat a non-stick pan | use a non stick pan | apply for your NIE number | head NE to the pas road
tie a knot | dance a pas de deux"""


@pytest.mark.parametrize(("texts", "expected"), [(NEGATED, True), (AFFIRMED, False)])
def test_negation_in_other_languages(texts, expected):
    for text in texts.replace("\n", " | ").split(" | "):
        assert is_negated(wording(text)) == expected, text


def test_a_foreign_scenario_gets_the_multilingual_encoder(embedded):
    embedded.add("Auto fahren", DRIVING)
    embedded.add("tea", example("making-tea.jsonl"))
    embedded.induce()
    assert encoders(embedded) == {"Auto fahren": MULTILINGUAL_ENCODER, "tea": DEFAULT_ENCODER}
    assert embedded.same("den Motor anmachen", "Motor einschalten", "Auto fahren").same
    assert not embedded.same("den Motor nicht einschalten", "Motor einschalten", "Auto fahren").same
    assert embedded.order("den Gurt schließen", "Motor starten", "Auto fahren").relation == "before"


def test_an_encoder_that_the_user_named_stays(embedded):
    induced(embedded, DRIVING, encoder=DEFAULT_ENCODER)
    embedded.induce(all=True)
    assert encoders(embedded) == {"test": DEFAULT_ENCODER}


def test_offline_only_the_foreign_scenario_fails(tmp_path):
    load_encoder()
    program = f"""
from kb import KnowledgeBase, SetupError
kb = KnowledgeBase({str(tmp_path / "s.kb")!r})
kb.add("Auto fahren", {DRIVING!r})
kb.add("tea", [["boil water", "pour it"]])
try:
    kb.induce()
except SetupError as error:
    print(error, [s.name for s in kb.scenarios().scenarios if s.stale])
"""
    cache = {"HF_HUB_CACHE": str(tmp_path), "HF_ASSETS_CACHE": HF_ASSETS_CACHE}
    environment = os.environ | cache | {"HF_HUB_OFFLINE": "1"}
    run = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert f"Downloading the encoder {MULTILINGUAL_ENCODER}" in run.stderr
    assert run.stdout.startswith("Auto fahren: ")
    assert run.stdout.strip().endswith("['Auto fahren']")


def test_another_encoder_gets_the_spread_of_the_default():
    texts = sorted({wording(step) for steps in example("making-tea.jsonl") for step in steps})

    def cosines(encoder):
        vectors = encoder.embed(texts).vectors
        return np.quantile(vectors @ vectors.T, [0.1, 0.5, 0.9])

    assert cosines(plain_encoder(E5)).min() > 0.7
    assert cosines(load_encoder(E5)) == pytest.approx(cosines(load_encoder()), abs=0.12)


def test_another_encoder_cuts_long_steps_and_declines_other_topics(embedded):
    induced(embedded, [*example("making-tea.jsonl"), ["boil water", "é," * 450]], encoder=E5)
    assert embedded.same("bring the water to a boil", "boil water", "test").same
    assert embedded.before("file a tax return", "test").match is None


def test_an_index_from_before_calibration_is_rebuilt_and_its_graph_stays(tmp_path, monkeypatch):
    with KnowledgeBase(str(tmp_path / "s.kb")) as kb, monkeypatch.context() as earlier:
        earlier.setattr("kb.embedding.encoder._load", lambda name, _: uncalibrated)
        earlier.setattr("kb.store.indexes.encoder_version", str)
        uncalibrated = plain_encoder(FULL_ENCODER)
        graph = induced(kb, example("making-tea.jsonl"), encoder=FULL_ENCODER)
    with KnowledgeBase(str(tmp_path / "s.kb")) as kb:
        assert kb.same("bring the water to a boil", "boil water", "test").same
        shown = kb.show("test")
    assert replace(shown, either_order=graph.either_order) == graph  # the ranker gives that one


def test_a_converted_model_agrees_with_its_published_network():
    texts = ["get on the bus", "let the dough rise for an hour in a warm place"]
    names = FULL_ENCODER, "sentence-transformers/all-MiniLM-L6-v2"
    published, converted = (plain_encoder(name).embed(texts).vectors for name in names)
    assert np.vecdot(published, converted).min() > 0.9


def test_a_converted_models_embedding_does_not_depend_on_its_batch():
    encoder = load_encoder(E5)
    texts = [f"{'take ticket ' * (n % 3)}number {n}" for n in range(60)]
    for text, together in zip(texts, encoder.embed(texts).packed, strict=True):
        assert (encoder.embed([text]).packed[0] == together).all()
