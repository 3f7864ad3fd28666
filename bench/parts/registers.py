"""Makes registers of labelled documents, as a careful clerk and a careless one would type them."""

import csv
import json
import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Names = dict[str, list[str]]
"""For each label, one spelling of each person."""


def records(path: Path) -> list[Record]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines]


def write_records(path: Path, documents: Iterable[Record]) -> Path:
    path.write_text("".join(json.dumps(document) + "\n" for document in documents), encoding="utf-8")
    return path


def spellings(document: Record, labels: Sequence[str]) -> dict[tuple[str, str], list[str]]:
    """The texts of each label and group."""
    rows = defaultdict(list)
    for entity in document["entities"]:
        if entity["label"] in labels:
            text = document["text"][entity["start"] : entity["end"]]
            rows[entity["label"], entity.get("group", text)].append(" ".join(text.replace(";", ",").split()))
    return rows


def clean(document: Record, labels: Sequence[str]) -> Names:
    rows = spellings(document, labels)
    return {label: [max(texts, key=len) for (own, _), texts in rows.items() if own == label] for label in labels}


def mistyped(name: str, strange_words: Sequence[str], rng: random.Random) -> str:
    """Three in ten are lengthened or shortened, one is misspelt, one is turned round, and half are in capitals."""
    words = name.split()
    if rng.random() < 0.3:
        if len(words) > 2:
            del words[rng.randrange(1, len(words))]
        elif len(words) == 2:
            words.insert(1, rng.choice(strange_words))
    at = rng.randrange(len(words))
    if rng.random() < 0.1 and len(words[at]) > 4:
        cut = rng.randrange(1, len(words[at]))
        words[at] = words[at][:cut] + rng.choice(["", "e", "n"]) + words[at][cut + 1 :]
    if rng.random() < 0.1 and len(words) > 1 and name.istitle():
        words = [f"{words[-1]},", *words[:-1]]
    name = " ".join(words)
    if rng.random() < 0.5:
        name = "".join(c for c in unicodedata.normalize("NFD", name.upper()) if not unicodedata.combining(c))
    return name


def careless(rows: Sequence[Names]) -> list[Names]:
    """A tenth of the names are forgotten."""
    rng = random.Random(0)
    words = [
        word for row in rows for names in row.values() for name in names for word in name.split() if word.isalpha()
    ]
    return [
        {label: [mistyped(name, words, rng) for name in names if rng.random() >= 0.1] for label, names in row.items()}
        for row in rows
    ]


def write_register(
    path: Path, documents: Iterable[Record], rows: Iterable[Names | None], labels: Sequence[str]
) -> Path:
    """A row that is `None` is not yet filled in."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", *labels, "text"])
        for document, row in zip(documents, rows, strict=True):
            cells = ["" if row is None else "; ".join(row[label]) or "-" for label in labels]
            table.writerow([document["id"], *cells, document["text"]])
    return path


def plain(name: str) -> str:
    return " ".join(word for word in re.findall(r"\w+", name.casefold()) if word not in ("a", "an", "the"))


def is_right(row: Record, document: Record, labels: Sequence[str]) -> bool:
    """Whether each of the row's names is a spelling of another true person with its label, and nobody is left over."""
    wanted = [(label, {plain(text) for text in texts}) for (label, _), texts in spellings(document, labels).items()]
    for label in labels:
        for name in [] if row[label] == "-" else row[label].split("; "):
            person = next((one for one in wanted if one[0] == label and plain(name) in one[1]), None)
            if person is None:
                return False
            wanted.remove(person)
    return not wanted
