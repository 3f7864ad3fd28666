"""A component for spaCy, which finds it by itself: `nlp.add_pipe("held", config={"model": "model.held"})`.

Its config:
    model: The model file. It is read at the first document, and `nlp.to_disk` saves a copy.
    keep_spans: False finds entities: `doc.spans[spans_key]` gets all, and `doc.ents` the outermost ones. True gives
        roles to the entities that an earlier component put into `doc.ents`.
    spans_key: The name of the group in `doc.spans`; `held` by default. Its `attrs["entities"]` has each span's entity
        as a dict, with its `score`, `path` and exact offsets.
    min_score, map, threads: As in `Model.tag_many`.
"""

import pathlib
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example

from . import _arguments
from ._documents import Document, Entity
from ._messages import warn
from ._model import Model, load

__all__: list[str] = []
_SAVED = "model.held"


@Language.factory(
    "held",
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    default_config={
        "model": None,
        "keep_spans": False,
        "spans_key": "held",
        "min_score": 0.0,
        "map": {},
        "threads": None,
    },
)
class _Component:
    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None,
        keep_spans: bool,
        spans_key: str,
        min_score: float,
        map: dict[str, str | None],
        threads: int | None,
    ) -> None:
        self._path = model
        self._model: Model | None = None
        self._keep_spans, self._spans_key, self._map = keep_spans, spans_key, dict(map)
        self._min_score, self._threads = _arguments.probability(min_score), threads

    def _loaded(self) -> Model:
        # spaCy builds a saved pipeline from its config first, where the path may be that of another machine. It
        # also probes a component's attributes then, so this is no property.
        if self._model is None:
            if self._path is None:
                raise ValueError('held needs a model: nlp.add_pipe("held", config={"model": "model.held"})')
            self._model = load(self._path)
        return self._model

    def __call__(self, doc: Doc) -> Doc:
        (doc,) = self.pipe([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        """Batches are sized by time, so `batch_size` is not used."""
        known, (ahead, behind) = set(self._loaded().labels), tee(docs)
        inputs = (self._with_known_ents(doc, known) if self._keep_spans else doc.text for doc in ahead)
        tagged = self._loaded().tag_many(
            inputs, min_score=self._min_score, keep_spans=self._keep_spans, map=self._map, threads=self._threads
        )
        for document, doc in zip(tagged, behind, strict=True):
            self._annotate(doc, document.entities or [], known)
            yield doc

    def _is_known(self, label: str, known: set[str]) -> bool:
        """A label that `map` drops counts too."""
        return label in known or (label in self._map and (self._map[label] or "") in {"", *known})

    def _with_known_ents(self, doc: Doc, known: set[str]) -> Document:
        if len(doc) and not doc.has_annotation("ENT_IOB"):
            warn("keep_spans found no entities to give roles to; add held after a component that sets doc.ents")
        for label in {span.label_ for span in doc.ents if not self._is_known(span.label_, known)}:
            name = self._map.get(label) or label
            warn(f"the model does not know the label {name}, so its entities get no role; `map` renames one")
        spans = [span for span in doc.ents if self._is_known(span.label_, known)]
        return Document(doc.text, [Entity(span.start_char, span.end_char, span.label_) for span in spans])

    def _annotate(self, doc: Doc, entities: list[Entity], known: set[str]) -> None:
        spans = [_span(doc, entity) for entity in entities]
        attrs = {"entities": [entity.to_dict() for entity in entities]}
        doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, spans=spans, attrs=attrs)
        outer: list[Span] = []
        for span in spans:
            if not outer or span.start >= outer[-1].end:
                outer.append(span)
        if self._keep_spans:
            earlier = {span.start: span for span in doc.ents}
            for span in outer:
                span.kb_id, span.id = earlier[span.start].kb_id, earlier[span.start].id
            for span in earlier.values():
                if not self._is_known(span.label_, known):
                    span.label_ = self._map.get(span.label_) or span.label_
                    outer.append(span)
        doc.set_ents(outer, default="outside")

    def score(self, examples: Iterable[Example], **_: object) -> dict[str, Any]:
        """For `nlp.evaluate`."""
        return Scorer.score_spans(examples, "ents")

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self._loaded().to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "_Component":
        self._model = Model.from_bytes(data)
        return self

    def to_disk(self, path: str | pathlib.Path, *, exclude: Iterable[str] = ()) -> None:
        pathlib.Path(path).mkdir(exist_ok=True)
        self._loaded().save(pathlib.Path(path, _SAVED))

    def from_disk(self, path: str | pathlib.Path, *, exclude: Iterable[str] = ()) -> "_Component":
        self._model = load(pathlib.Path(path, _SAVED))
        return self


def _span(doc: Doc, entity: Entity) -> Span:
    span = doc.char_span(entity.start, entity.end, entity.label, alignment_mode="expand")
    assert span is not None, "an entity starts and ends on a character that is no space, and so in a token"
    if (span.start_char, span.end_char) != (entity.start, entity.end):
        warn(
            "an entity ends inside one of spaCy's tokens, so its span was widened to whole tokens; "
            'the group\'s attrs["entities"] has the exact offsets'
        )
    return span
