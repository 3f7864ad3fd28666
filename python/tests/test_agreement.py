"""`held agree`, against the krippendorff package, and `held check --slips`. The names are fictional."""

import json
import random
from itertools import combinations

import krippendorff
import pytest

from servers import write_lines

WORDS = 12
ROOTS = {"SUSPECT": "PERSON", "VICTIM": "PERSON", "PLACE": "PLACE", None: None}


def document(number, labels):
    entities = [{"start": 4 * at, "end": 4 * at + 3, "label": label} for at, label in enumerate(labels) if label]
    return {"text": " ".join([f"{number:03}"] * WORDS), "entities": entities}


def expected(annotators, value):
    """Alpha and F1, when each label counts as its `value`."""
    rows = [
        [value(label) if one else "unseen" for one in texts for label in one or [None] * WORDS] for texts in annotators
    ]
    codes = {
        one: float("nan") if one == "unseen" else code for code, one in enumerate({one for row in rows for one in row})
    }
    alpha = krippendorff.alpha([[codes[one] for one in row] for row in rows], level_of_measurement="nominal")
    pairs = [pair for two in combinations(rows, 2) for pair in zip(*two, strict=True) if "unseen" not in pair]
    return alpha, 2 * sum(bool(a) and a == b for a, b in pairs) / sum(bool(a) + bool(b) for a, b in pairs)


@pytest.mark.parametrize("lists_unseen", [False, True])
def test_alpha_and_f1_agree_with_another_implementation(cli, tmp_path, lists_unseen):
    chance = random.Random(1)
    truth = [chance.choices(list(ROOTS), k=WORDS) for _ in range(30)]

    def version(labels):
        return [chance.choice(list(ROOTS)) if chance.random() < 0.2 else label for label in labels]

    annotators = [
        [version(one) if (at + own) % 3 or at < 3 else None for at, one in enumerate(truth)] for own in range(3)
    ]
    files = [
        write_lines(
            tmp_path / f"{own}.jsonl", [document(at, one or []) for at, one in enumerate(texts) if one or lists_unseen]
        )
        for own, texts in enumerate(annotators)
    ]
    (tmp_path / "labels.toml").write_text('PERSON = ["SUSPECT", "VICTIM"]')
    report = json.loads(cli("agree", *files, "--labels", tmp_path / "labels.toml", "--json").stdout)
    for figures, value in [
        (report["levels"][0], ROOTS.get),
        (report["levels"][1], lambda label: label),
        (report["labels"]["PERSON"], lambda label: ROOTS[label] == "PERSON"),
        (report["labels"]["VICTIM"], lambda label: label == "VICTIM"),
    ]:
        assert (figures["alpha"], figures["f1"]) == pytest.approx(expected(annotators, value))
    texts = [pair for two in combinations(annotators, 2) for pair in zip(*two, strict=True) if all(pair)]
    swapped = sum(set(pair) == {"SUSPECT", "VICTIM"} for two in texts for pair in zip(*two, strict=True))
    assert {"labels": ["SUSPECT", "VICTIM"], "count": swapped} in report["confusions"]


def test_a_changed_role_is_the_first_slip(cli, tmp_path):
    names = ["Ada", "Bea", "Dov", "Eli", "Fay", "Gus", "Hal", "Ida"]
    roles = [{"start": 0, "end": 3, "label": "SUSPECT"}, {"start": 11, "end": 14, "label": "VICTIM"}]
    documents = [
        {"id": a + b, "text": f"{a} robbed {b} today", "entities": roles} for a in names for b in names if a != b
    ]
    documents[5] = documents[5] | {"entities": [roles[0], roles[1] | {"label": "SUSPECT"}]}
    (tmp_path / "labels.toml").write_text('PERSON = ["SUSPECT", "VICTIM"]')
    arguments = [write_lines(tmp_path / "in.jsonl", documents), "--labels", tmp_path / "labels.toml"]
    (slip,) = json.loads(cli("check", *arguments, "--slips", 1, "--json").stdout)
    assert (slip["id"], slip["start"], slip["proposed"]) == (documents[5]["id"], 11, "VICTIM")
