"""The quickly loading dictionary says what simplemma says."""

import os
import subprocess
import sys

import simplemma
from simplemma.strategies import DefaultDictionaryFactory

from kb.english.dictionary import base_form, is_english


def test_every_listed_word_has_simplemmas_base_form():
    words = list(DefaultDictionaryFactory().get_dictionary("en"))
    assert list(map(base_form, words)) == [simplemma.lemmatize(word, "en") for word in words]


def test_unlisted_words_follow_simplemmas_rules():
    words = ["london", "re-washed", "zorblified", "glorpists", "bremse", "42", "größe", "a|b"]
    assert list(map(base_form, words)) == [simplemma.lemmatize(word, "en") for word in words]
    assert list(map(is_english, words)) == [simplemma.is_known(word, "en") for word in words]


def test_it_works_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    program = "from kb.english.dictionary import base_form; print(base_form('went'))"
    environment = os.environ | {"HF_ASSETS_CACHE": str(tmp_path / "file")}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"go\n"
