"""Reading, training and scoring."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _arguments, _held, _messages
from ._arguments import PATH, Options, Path, Reading, Record, Renaming, Tree, optional_path, renaming, thread_count
from ._documents import Document
from ._model import Model, Others, native, others

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack

_TEXTS_A_PULL = 256
_FILE_NAME = re.compile(r"\S+\.(txt|jsonl?|conllu?|[ct]sv|xlsx|gz|zip)")


class Method(NamedTuple):
    """How to train, as the native module takes it."""

    dev: str | list[Document] | None
    recipe: str | None
    set: list[tuple[str, str]]
    vectors: str | None
    encoder: str | None
    init: str | _held.Model | None
    teacher: str | _held.Model | None
    with_: list[str | _held.Model]
    seed: int


def _method(
    dev: Path | Iterable[Record] | None = None,
    recipe: Path | None = None,
    set: Mapping[str, str | float | bool] | None = None,
    vectors: Path | None = None,
    encoder: Path | None = None,
    init: Path | Model | None = None,
    teacher: Path | Model | None = None,
    with_: Others = (),
    seed: int = 0,
) -> Method:
    settings = _arguments.mapping(set, "set", '{"epochs": 20}')
    if not 0 <= seed < 1 << 64:
        raise ValueError(f"seed must be a whole number from 0 up, not {seed}")
    return Method(
        None if dev is None else _arguments.labelled(dev, "dev"),
        optional_path(recipe),
        [(key, str(value)) for key, value in settings.items()],
        optional_path(vectors),
        optional_path(encoder),
        None if init is None else native(init),
        None if teacher is None else native(teacher),
        others(with_),
        seed,
    )


def read(
    path: Path, *, labels: Tree | None = None, map: Renaming | None = None, **reading: "Unpack[Reading]"
) -> list[Document]:
    """Reads all documents of a file or a folder, in any format that the command line reads.

    Args:
        path: The file or folder. Its format is detected.
        labels: The label tree, as a TOML file or a dict. It gives the entities their `path`.
        map: New names for labels, such as `{"PER": "PERSON"}`. `None` as a new name drops the label.
        **reading: `from_` (the format), `lines`, `skip_bad`, `text_column`, `id_column`, `sheet`, `encoding`,
            `offsets`, `tag_names`, `gaps`, `empty_ann`, `annotated_for`, `texts` and `names`, as `held convert --help`
            describes them. `names` is a list of labels, or a dict such as `{"VICTIM": "Vítima"}`.
    """
    path = os.fspath(path)
    options = Options(_arguments.reading(reading, path), renaming(map))
    documents = []
    for record, origin in _held.read(path, _arguments.tree(labels), options, _messages.listener(quiet=False)):
        documents.append(Document.from_dict(json.loads(record)))
        documents[-1]._origin = origin  # type: ignore[misc]  # mypy overlooks the inherited slot
    return documents


def train(
    train: Path | Iterable[Path] | Iterable[Record] = (),
    *,
    output: Path | None = None,
    force: bool = False,
    dev: Path | Iterable[Record] | None = None,
    labels: Tree | None = None,
    recipe: Path | None = None,
    set: Mapping[str, str | float | bool] | None = None,
    vectors: Path | None = None,
    encoder: Path | None = None,
    init: Path | Model | None = None,
    unlabelled: Path | Iterable[os.PathLike[str]] | Iterable[str | Record] | None = None,
    teacher: Path | Model | None = None,
    with_: Others = (),
    seed: int = 0,
    resume: bool = False,
    map: Renaming | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **reading: "Unpack[Reading]",
) -> Model:
    """Trains a model, the same to the byte as `held train` does. Ctrl-C stops it.

    Args:
        train: A file or folder of labelled documents, a list of such paths, or the documents themselves.
            With none, `with_` and `teacher` label some of the unlabelled text.
        output: The model file to write. With one, a checkpoint is kept beside it, for `resume`.
        force: Replaces whatever is at `output`, and keeps no copy of it.
        dev: Labelled documents that choose the best epoch and calibrate scores. The default is a tenth of `train`.
        labels: The label tree, as a TOML file or a dict such as `{"PERSON": ["VICTIM", "SUSPECT"]}`.
        recipe: `fast` (the default), `tiny`, `cnn`, `blstm-crf`, `held`, `plsner`, `accurate`, or a TOML file.
        set: Changes to the recipe, such as `{"epochs": 20}`.
        vectors: A file of word vectors.
        encoder: A pre-trained transformer: a Hugging Face name or a folder. It implies the `accurate` recipe.
        init: A model to start from.
        unlabelled: Text to learn from without labels: a path, a list of `pathlib.Path`, or an iterable of texts,
            which is read once and may be larger than memory.
        teacher: A slower, better model that labels the unlabelled text for this one.
        with_: Rules that become features, a model that marks the people whom the labels leave out, or a list of such.
        seed: The seed of all random choices.
        resume: Goes on from the checkpoint of a run that was cut off.
        map: New names for labels of the data, `init`, `teacher` or `with_`. `None` as a new name drops the label.
        threads: The most threads, for training and for the model. No result depends on it.
        quiet: Shows no progress. Warnings still come, as `held.DataWarning`.
        **reading: How to read files, as in `held.read`.
    """
    if resume and output is None:
        raise ValueError("resume needs the output of the run that was cut off, since its checkpoint lies beside that")
    method = _method(dev, recipe, set, vectors, encoder, init, teacher, with_, seed)
    parts, sources = _parts(train), [] if unlabelled is None else _sources(unlabelled)
    trained = _held.train(
        train=parts,
        output=optional_path(output),
        labels=_arguments.tree(labels),
        unlabelled=sources,
        method=method,
        resume=resume,
        options=Options(
            _arguments.reading(reading, *parts, method.dev, *sources), renaming(map), force, thread_count(threads)
        ),
        listener=_messages.listener(quiet),
    )
    return Model._around(trained, threads)


def evaluate(
    gold: Path | Iterable[Record],
    model: Path | Model | Iterable[Path | Model] | None = None,
    *,
    predictions: Path | Iterable[Record] | None = None,
    folds: int | None = None,
    keep_together: str | None = None,
    order_by: str | None = None,
    training: Mapping[str, Any] | None = None,
    with_: Others = (),
    labels: Tree | None = None,
    html: Path | None = None,
    force: bool = False,
    map: Renaming | None = None,
    threads: int | None = None,
    quiet: bool = False,
    **reading: "Unpack[Reading]",
) -> dict[str, Any]:
    """Scores a model or predictions. Returns what `held eval --json` prints: `report["micro"]["f1"]` is from 0 to 1.

    Args:
        gold: Labelled documents, or their file.
        model: Tags the gold texts with this model, and scores that. Each later one of a list is compared to the first.
        predictions: Scores these instead, which have the same texts in the same order.
        folds: Cross-validates instead: trains this many models on `gold`, and tests each on the part it has not seen.
        keep_together: With `folds`, documents that agree in this key stay in one part.
        order_by: With `folds`, each part is tested after learning from those that come earlier by this key.
        training: With `folds`, arguments of `held.train`, such as `{"recipe": "accurate", "seed": 1}`.
        with_: One more model, or a list, whose spans are added to those of `model`.
        labels: The label tree, as a TOML file or a dict. The default is the model's.
        html: Also writes a page with intervals, the confusion matrix, curves, and the errors in their context.
        force: Replaces whatever is at `html`, and keeps no copy of it.
        map: New names for labels of the data or the model. `None` as a new name drops the label.
        threads: The most threads. The default is the model's limit.
        quiet: Shows no progress.
        **reading: How to read files, as in `held.read`.
    """
    if sum(system is not None for system in (model, predictions, folds)) != 1:
        raise TypeError("give either model or predictions, or folds")
    if folds is None and (keep_together or order_by or training):
        raise TypeError("keep_together, order_by and training go with folds")
    gold_part, tree, listener = _arguments.labelled(gold, "gold"), _arguments.tree(labels), _messages.listener(quiet)
    count = thread_count(model.threads if threads is None and isinstance(model, Model) else threads)

    def options(*inputs: object) -> Options:
        return Options(_arguments.reading(reading, gold_part, *inputs), renaming(map), force, count)

    if predictions is not None:
        if others(with_):
            raise TypeError("with_ adds to a model, and not to predictions")
        given = _arguments.labelled(predictions, "predictions")
        report = _held.evaluate(gold_part, given, False, [], tree, optional_path(html), options(given), listener)
    elif isinstance(model, (Model, *PATH)):
        page = optional_path(html)
        report = _held.evaluate(gold_part, native(model), True, others(with_), tree, page, options(), listener)
    elif html is not None:
        raise TypeError("a page shows one model; leave out html")
    elif model is not None:
        models = list(model)
        if not models or not all(isinstance(one, (Model, *PATH)) for one in models):
            raise TypeError("the second argument is a model; give documents as predictions=...")
        report = _held.compare(gold_part, others(models), others(with_), tree, options(), listener)
    else:
        arguments = {"with_": with_, **(training or {})}
        texts = arguments.pop("unlabelled", [])
        paths = [os.fspath(path) for path in ([texts] if isinstance(texts, PATH) else texts)]
        method = _method(**arguments)
        report = _held.cross_validate(
            gold_part, max(folds or 0, 0), keep_together, order_by, tree, paths, method, options(*paths), listener
        )
    figures: dict[str, Any] = json.loads(report)
    return figures


def agree(
    *inputs: Path,
    labels: Tree | None = None,
    map: Renaming | None = None,
    quiet: bool = False,
    **reading: "Unpack[Reading]",
) -> dict[str, Any]:
    """Measures how far annotators agree. Returns what `held agree --json` prints: `report["levels"][0]["alpha"]`.

    Args:
        *inputs: A team's project, or a labelled file for each annotator.
        labels: The label tree, as a TOML file or a dict. The default is the project's.
        map: New names for labels. `None` as a new name drops the label.
        quiet: Shows no progress.
        **reading: How to read files, as in `held.read`.
    """
    if not inputs:
        raise TypeError("give a team's project, or a file for each annotator")
    paths = [os.fspath(path) for path in inputs]
    options = Options(_arguments.reading(reading, *paths), renaming(map), False, thread_count(None))
    figures: dict[str, Any] = json.loads(
        _held.agree(paths, _arguments.tree(labels), options, _messages.listener(quiet))
    )
    return figures


def _parts(train: Path | Iterable[Any]) -> list[str | list[Document]]:
    given: list[Any] = [train] if isinstance(train, PATH) else list(_arguments.items(train, "train"))
    if given and all(isinstance(item, PATH) for item in given):
        return [os.fspath(path) for path in given]
    return [_arguments.labelled(given, "train")]


def _sources(unlabelled: Path | Iterable[Any]) -> list[str | Callable[[], list[str]]]:
    if isinstance(unlabelled, PATH):
        return [os.fspath(unlabelled)]
    rest = _arguments.items(unlabelled, "unlabelled")
    first = list(islice(rest, 1))
    if first and isinstance(first[0], os.PathLike):
        return [os.fspath(path) for path in chain(first, rest)]
    if first and isinstance(first[0], str) and (os.path.exists(first[0]) or _FILE_NAME.fullmatch(first[0])):
        raise ValueError(
            f"unlabelled holds the string {first[0]!r}, which would be learned as a text but looks like a file's name; "
            "give several files as pathlib.Path"
        )
    texts = (_arguments.document(item, position, False).text for position, item in enumerate(chain(first, rest)))
    return [lambda: list(islice(texts, _TEXTS_A_PULL))]
