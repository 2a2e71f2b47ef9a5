"""libyaml must not change how a file is read: ruamel.yaml, which earlier releases used alone, is the reference."""

import random

import pytest
import yaml

from ahpkit import AhpError
from ahpkit.io.models.yaml_nodes import parse_yaml

FRAGMENTS = [
    *"ab1 :?#-,'\"\t\n&*!%|>=\\😀\x85\u2028\ufeff",
    "Cost",
    "word",
    ": ",
    r"\ud83d\ude00",
    "x" * 1100,
]
TEMPLATES = [
    "k: [{0}, {1}]",
    "k: {{{0}: {1}}}",
    "{0}: {1}",
    "k:\n  - {0}\n  - {1}",
    'k: "{0}"',
    "%YAML 1.2\n---\nk: [{0}]",
]


def describe_node(node):
    if isinstance(node, str):
        return str(node), node.is_null, node.is_multiline
    if isinstance(node, dict):
        return {str(key): describe_node(value) for key, value in node.items()}
    return node and [describe_node(child) for child in node]


@pytest.mark.parametrize("template", TEMPLATES)
def test_text_that_ruamel_accepts_gives_the_same_nodes(template, monkeypatch):
    rng, accepted_count = random.Random(template), 0
    for _ in range(300):
        text = template.format(*("".join(rng.choices(FRAGMENTS, k=rng.randint(1, 3))) for _ in range(2)))
        monkeypatch.setattr(yaml, "__with_libyaml__", False)
        try:
            expected = describe_node(parse_yaml(text))
        except AhpError:
            continue
        finally:
            monkeypatch.undo()
        assert describe_node(parse_yaml(text)) == expected, text
        accepted_count += 1
    assert accepted_count > 50
