"""Changed copies of labelled documents: as people type them, as scanners read them, and as lists and forms."""

import json
import random
import textwrap
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from .corpora import Span

Document = tuple[str, list[Span]]
Change = Callable[[Document, random.Random], Document]
LOOK_ALIKES = {
    **{"a": ["o", "s"], "b": ["h", "6"], "c": ["e", "o"], "d": ["cl"], "e": ["c", "o"], "f": ["t"], "g": ["q", "9"]},
    **{"h": ["b", "li"], "i": ["l", "1"], "l": ["1", "I", "i"], "m": ["rn", "nn"], "n": ["u", "ri"], "o": ["0", "c"]},
    **{"r": ["n"], "s": ["5"], "t": ["f", "l"], "u": ["n", "v"], "v": ["y"], "w": ["vv"], "y": ["v"], "z": ["2"]},
    **{"B": ["8"], "C": ["G"], "D": ["O"], "E": ["F"], "G": ["C"], "I": ["l", "1"], "O": ["0"], "S": ["5"]},
}
"""This is not held's own table. It has pairs that training never sees."""
NAMES_IN_A_LIST = 8
LISTS = {
    "With commas": ("Present were: ", "", ", "),
    "One to a line": ("Present were:\n", "", "\n"),
    "With bullets": ("Present were:\n", "- ", "\n"),
    "Between tabs": ("Present were:\t", "", "\t"),
    "As fields": ("", "Name: ", "\n"),
}
"""What stands before the list, before each name, and between two."""


def read_documents(path: Path) -> list[Document]:
    records = map(json.loads, path.read_text(encoding="utf-8").split("\n")[:-1])
    return [(one["text"], [(e["start"], e["end"], e["label"]) for e in one["entities"]]) for one in records]


def respelled(document: Document, characters: list[str]) -> Document:
    """Each character gives way to the string in its place."""
    edges = [0]
    for string in characters:
        edges.append(edges[-1] + len(string))
    return "".join(characters), [(edges[start], edges[end], label) for start, end, label in document[1]]


def each_character(change: Callable[[str], str]) -> Change:
    return lambda document, _: respelled(document, [change(character) for character in document[0]])


def without_accent(character: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFD", character) if not unicodedata.combining(part))


def names_in_capitals(document: Document, _: random.Random) -> Document:
    inside = {at for start, end, _ in document[1] for at in range(start, end)}
    return respelled(document, [one.upper() if at in inside else one for at, one in enumerate(document[0])])


def misread(document: Document, chance: random.Random) -> Document:
    """One letter in fifty, among those that have a look-alike."""
    characters = list(document[0])
    places = [at for at, character in enumerate(characters) if character in LOOK_ALIKES]
    share = sum(map(str.isalpha, characters)) / 50 / max(1, len(places))
    for at in places:
        if chance.random() < share:
            characters[at] = chance.choice(LOOK_ALIKES[characters[at]])
    return respelled(document, characters)


def with_invisibles(document: Document, chance: random.Random) -> Document:
    """A soft hyphen, a zero-width space or a word joiner after one letter in twenty, inside words."""
    text, characters = document[0], list(document[0])
    for at in range(len(text) - 1):
        if text[at].isalpha() and text[at + 1].islower() and chance.random() < 0.05:
            characters[at] += chance.choice("\u00ad\u200b\u2060")
    return respelled(document, characters)


def wrapped(document: Document, _: random.Random) -> Document:
    """At 60 columns."""
    text, characters, at = document[0], list(document[0]), 0
    for paragraph in text.split("\n"):
        end = at
        for line in textwrap.wrap(paragraph, 60, break_long_words=False, break_on_hyphens=False, expand_tabs=False)[
            :-1
        ]:
            end = text.index(line, end) + len(line)
            characters[end] = "\n"
        at += len(paragraph) + 1
    return respelled(document, characters)


CHANGES: dict[str, Change] = {
    "Capitals": each_character(str.upper),
    "Lower case": each_character(str.lower),
    "Names in capitals": names_in_capitals,
    "No accents": each_character(without_accent),
    "One letter in fifty misread": misread,
    "Invisible characters": with_invisibles,
    "Wrapped at 60 columns": wrapped,
}


def changed(documents: list[Document], change: Change) -> list[Document]:
    chance = random.Random(0)
    return [change(document, chance) for document in documents]


def lists(documents: list[Document], labels: set[str], style: str) -> Iterator[Document]:
    """Lists of the names with these labels that have two or three words."""
    opening, marker, between = LISTS[style]
    found = {(text[start:end], label) for text, spans in documents for start, end, label in spans if label in labels}
    names = sorted((name, label) for name, label in found if 2 <= len(name.split()) <= 3)
    random.Random(0).shuffle(names)
    for first in range(0, len(names), NAMES_IN_A_LIST):
        text = opening
        spans: list[Span] = []
        for name, label in names[first : first + NAMES_IN_A_LIST]:
            text += (between if spans else "") + marker
            spans.append((len(text), len(text) + len(name), label))
            text += name
        yield text, spans
