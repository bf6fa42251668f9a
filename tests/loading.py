"""Shared by the loaders' tests."""

import pytest

from kb import InputError
from kb.loaders import load


def loaded(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load([path], options=options)


def steps(*arguments, **options):
    return [list(sequence.steps) for sequence in loaded(*arguments, **options).sequences]


def by_key(*arguments, **options):
    return {s.key: list(s.steps) for s in loaded(*arguments, **options).sequences}


def named(*arguments, **options):
    return [(s.scenario, *s.steps) for s in loaded(*arguments, **options).sequences]


def refusal(folder, name, content, **options):
    with pytest.raises(InputError) as error:
        loaded(folder, name, content, **options)
    assert name in str(error.value)
    return str(error.value)
