"""spaCy's EntityRecognizer and SpanCategorizer with their default networks, no vectors, and averaged weights."""

import random
from abc import abstractmethod
from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc
from spacy.tokens import Span as SpacySpan
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from thinc.api import Adam, fix_random_seed

from parts.corpora import Sentence, Span, spans

from .base import Peer

BATCH_WORDS = 1000
"""The size that its default batches grow to, and its fastest."""
COVERED = 0.99
"""SpanCategorizer is offered every span up to the length that this share of the entities keep to."""


class Spacy(Peer):
    sample_tokens = 40_000
    averages: dict[tuple[int, str], Any] | None = None

    @abstractmethod
    def add_component(self, train: list[Sentence]) -> None: ...

    @abstractmethod
    def annotate(self, gold: Doc, sentence: Sentence) -> None: ...

    @abstractmethod
    def found(self, document: Doc) -> list[SpacySpan]: ...

    def begin(self, train: list[Sentence], language: str) -> None:
        fix_random_seed(1)
        self.nlp = spacy.blank(language)
        self.add_component(train)
        self.examples = []
        for sentence in train:
            gold = Doc(self.nlp.vocab, words=sentence.tokens)
            self.annotate(gold, sentence)
            self.examples.append(Example(Doc(self.nlp.vocab, words=sentence.tokens), gold))
        self.optimiser = Adam(0.001, L2=0.01, grad_clip=1.0, use_averages=True)
        self.nlp.initialize(lambda: self.examples, sgd=self.optimiser)
        self.averages = self.optimiser.averages

    def epoch(self) -> None:
        random.shuffle(self.examples)
        for batch in minibatch_by_words(self.examples, BATCH_WORDS):
            self.nlp.update(batch, sgd=self.optimiser, drop=0.1)

    def predict(self, sentences: list[list[str]]) -> list[list[Span]]:
        with self.nlp.use_params(self.averages):
            documents = self.nlp.pipe((Doc(self.nlp.vocab, words=words) for words in sentences), batch_size=64)
            return [[(s.start, s.end, s.label_) for s in self.found(document)] for document in documents]

    def tag(self, texts: list[str]) -> list[list[Span]]:
        documents = self.nlp.pipe(texts, batch_size=8)
        return [[(s.start_char, s.end_char, s.label_) for s in self.found(document)] for document in documents]

    def save(self, folder: Path) -> None:
        with self.nlp.use_params(self.averages):
            self.nlp.to_disk(folder)

    def load(self, folder: Path) -> None:
        self.nlp = spacy.load(folder)

    def resume(self, folder: Path) -> bool:
        self.nlp.from_disk(folder)
        return True


class Recogniser(Spacy):
    """It cannot nest, and learns the outer level."""

    def add_component(self, train: list[Sentence]) -> None:
        self.nlp.add_pipe("ner")

    def annotate(self, gold: Doc, sentence: Sentence) -> None:
        gold.set_ents([SpacySpan(gold, *span) for span in spans(sentence.columns[0])])

    def found(self, document: Doc) -> list[SpacySpan]:
        return list(document.ents)


class Categoriser(Spacy):
    def add_component(self, train: list[Sentence]) -> None:
        lengths = sorted(end - start for s in train for tags in s.columns for start, end, _ in spans(tags))
        longest = lengths[int(COVERED * len(lengths))]
        suggester = {"@misc": "spacy.ngram_range_suggester.v1", "min_size": 1, "max_size": longest}
        self.nlp.add_pipe("spancat", config={"suggester": suggester})

    def annotate(self, gold: Doc, sentence: Sentence) -> None:
        gold.spans["sc"] = [SpacySpan(gold, *span) for tags in sentence.columns for span in spans(tags)]

    def found(self, document: Doc) -> list[SpacySpan]:
        return sorted(document.spans["sc"], key=lambda span: (span.start, -span.end))
