"""Times spaCy's default NER on one core. It runs in a process of its own, and prints JSON.

Usage: python -m parts.spacy_speed CORPUS LANGUAGE
"""

import json
import sys
import time
from pathlib import Path

import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words

from .corpora import Corpus, Sentence, as_raw_text, count_tokens, spans

SAMPLE_TOKENS = 50_000
"""spaCy keeps no cache that more text would fill, so a sample gives its rate."""
BATCH_WORDS = 1000
"""The size that its default batches grow to, and its fastest."""


def sample(sentences: list[Sentence]) -> list[Sentence]:
    return sentences[: len(sentences) * SAMPLE_TOKENS // count_tokens(sentences)]


def main(corpus: Corpus, language: str) -> None:
    nlp = spacy.blank(language)
    nlp.add_pipe("ner")
    train, examples = sample(corpus.sentences("train")), []
    for sentence in train:
        gold = Doc(nlp.vocab, words=sentence.tokens)
        gold.set_ents([Span(gold, *span) for span in spans(sentence.columns[0])])
        examples.append(Example(Doc(nlp.vocab, words=sentence.tokens), gold))
    optimiser = nlp.initialize(lambda: examples)
    batches = list(minibatch_by_words(examples, BATCH_WORDS))
    start = time.perf_counter()
    for batch in batches:
        nlp.update(batch, sgd=optimiser, drop=0.1)
    training = count_tokens(train) / (time.perf_counter() - start)

    test = sample(corpus.sentences("test"))
    texts = [text for text, _ in as_raw_text(test)]
    rates = []
    for batch_size in (8, 32, 128):
        start = time.perf_counter()
        for document in nlp.pipe(texts, batch_size=batch_size):
            json.dumps([document.text, [(e.start_char, e.end_char, e.label_) for e in document.ents]])
        rates.append(count_tokens(test) / (time.perf_counter() - start))
    print(json.dumps({"training": training, "tagging": max(rates), "version": spacy.about.__version__}))


if __name__ == "__main__":
    main(Corpus(Path(sys.argv[1])), sys.argv[2])
