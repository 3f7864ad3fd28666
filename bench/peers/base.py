"""What every peer offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from parts.corpora import Sentence, Span

TOKEN = re.compile(r"\w+|[^\w\s]")


class Peer(ABC):
    learns_in_epochs = True
    """If not, `epoch` trains it to the end."""
    sample_tokens = 1_000_000
    """How much of the training data shows its pace."""

    @abstractmethod
    def begin(self, train: list[Sentence], language: str) -> None: ...

    @abstractmethod
    def epoch(self) -> None: ...

    @abstractmethod
    def predict(self, sentences: list[list[str]]) -> list[list[Span]]:
        """Spans of tokens, the outer ones first."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def load(self, folder: Path) -> None: ...

    def resume(self, folder: Path) -> bool:
        """After `begin`, takes up the saved weights with a new optimiser. A quick peer starts again instead."""
        return False

    def tag(self, texts: list[str]) -> list[list[Span]]:
        """Spans of characters in raw text."""
        return self.tag_pieces(texts, split)

    def tag_pieces(self, texts: list[str], cut: Callable[[str], Iterable[list[re.Match[str]]]]) -> list[list[Span]]:
        """The same, where `cut` gives a text's sentences of tokens."""
        pieces = [(index, sentence) for index, text in enumerate(texts) for sentence in cut(text)]
        predicted = self.predict([[token[0] for token in sentence] for _, sentence in pieces])
        found: list[list[Span]] = [[] for _ in texts]
        for (index, sentence), spans in zip(pieces, predicted, strict=True):
            found[index] += [(sentence[start].start(), sentence[end - 1].end(), label) for start, end, label in spans]
        return found


def split(text: str) -> Iterator[list[re.Match[str]]]:
    sentence = []
    for token in TOKEN.finditer(text):
        sentence.append(token)
        if token[0] == "." and len(sentence) > 8:
            yield sentence
            sentence = []
    if sentence:
        yield sentence


@cache
def shape(word: str) -> str:
    kinds = "".join("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word)
    return re.sub(r"(.)\1{2,}", r"\1\1", kinds)


def used_levels(train: list[Sentence]) -> int:
    return 1 + max(level for s in train for level, tags in enumerate(s.columns) if set(tags) != {"O"})


def tags_at(sentence: Sentence, level: int) -> list[str]:
    return sentence.columns[level] if level < len(sentence.columns) else ["O"] * len(sentence.tokens)
