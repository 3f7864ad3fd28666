"""CRFsuite on words, shapes and affixes in a window of 5. Each nesting level has a CRF that reads the one outside."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

import pycrfsuite

from parts.corpora import Sentence, Span, spans

from .base import Peer, shape, tags_at, used_levels

SETTINGS = {"c1": 0.05, "c2": 0.05, "feature.possible_transitions": True, "period": 10, "delta": 0.005}
"""L-BFGS stops once ten iterations gain less than `delta` of the loss."""
OFFSETS = (-2, -1, 0, 1, 2)


@cache
def views(word: str) -> list[list[str]]:
    """The features of a word as seen from each offset."""
    lower = word.lower()
    far = [f"w={lower}", f"h={shape(word)}"]
    near = [*far, f"s3={lower[-3:]}"]
    own = [*near, "bias", *(f"p{n}={lower[:n]}" for n in (2, 3, 4)), *(f"s{n}={lower[-n:]}" for n in (2, 4, 5))]
    return [[f"{offset}{feature}" for feature in [own, near, far][abs(offset)]] for offset in OFFSETS]


def features(tokens: list[str]) -> list[list[str]]:
    seen = [views(word) for word in ["", "", *tokens, "", ""]]
    windows = zip(seen, seen[1:], seen[2:], seen[3:], seen[4:], strict=False)
    return [a[0] + b[1] + c[2] + d[3] + e[4] for a, b, c, d, e in windows]


def inside(items: list[list[str]], outer: list[str]) -> list[list[str]]:
    return [[*item, f"outer={tag}"] for item, tag in zip(items, outer, strict=True)]


class Crfsuite(Peer):
    learns_in_epochs = False

    def begin(self, train: list[Sentence], language: str) -> None:
        self.train = train
        self.scratch = tempfile.TemporaryDirectory()

    def epoch(self) -> None:
        for level in range(used_levels(self.train)):
            trainer = pycrfsuite.Trainer(params=SETTINGS, verbose=False)
            for sentence in self.train:
                items = features(sentence.tokens)
                if level == 0:
                    trainer.append(items, sentence.columns[0])
                elif set(outer := tags_at(sentence, level - 1)) != {"O"}:
                    trainer.append(inside(items, outer), tags_at(sentence, level))
            trainer.train(f"{self.scratch.name}/{level}.crfsuite")
        self.load(Path(self.scratch.name))

    def predict(self, sentences: list[list[str]]) -> list[list[Span]]:
        return [self.levels(features(tokens)) for tokens in sentences]

    def levels(self, items: list[list[str]]) -> list[Span]:
        tags = self.taggers[0].tag(items)
        found = latest = spans(tags)
        for tagger in self.taggers[1:]:
            if latest:
                tags = tagger.tag(inside(items, tags))
                latest = spans(tags)
                found = found + latest
        return found

    def save(self, folder: Path) -> None:
        shutil.copytree(self.scratch.name, folder, dirs_exist_ok=True)

    def load(self, folder: Path) -> None:
        paths = sorted(folder.glob("*.crfsuite"))
        self.taggers = [pycrfsuite.Tagger() for _ in paths]
        for tagger, path in zip(self.taggers, paths, strict=True):
            tagger.open(str(path))
