"""Tags a column of a Spark data frame. It needs `pip install "held-ner[spark]"`, on the executors too."""

import hashlib
import pathlib
import tempfile
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

try:
    import pandas
    from pyspark.sql import Column, DataFrame, SparkSession, types
    from pyspark.sql.pandas.functions import pandas_udf
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(f'{missing}; run: pip install "held-ner[spark]"', name=missing.name) from None

from ._arguments import Path, Renaming
from ._documents import Document
from ._model import Model, load

__all__ = ["tag"]

_ENTITY = types.StructType(
    [
        types.StructField("start", types.IntegerType()),
        types.StructField("end", types.IntegerType()),
        types.StructField("text", types.StringType()),
        types.StructField("label", types.StringType()),
        types.StructField("path", types.ArrayType(types.StringType())),
        types.StructField("depth", types.IntegerType()),
        types.StructField("score", types.DoubleType()),
        types.StructField("partial", types.BooleanType()),
    ]
)
_MOST_MODELS = 4
_loaded: dict[str, Model] = {}
"""The models of this worker process by the name that their digest gives them, the one that was used last at the end."""
_uploaded: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()
"""The names of the models that each session of Spark Connect has."""


def tag(
    df: DataFrame,
    model: Path | Model,
    column: str | Column = "text",
    *,
    output: str = "entities",
    min_score: float = 0.0,
    groups: bool = False,
    map: Renaming | None = None,
    threads: int = 1,
) -> DataFrame:
    """Adds a column with the entities of each text. A null text gives null, and one without entities an empty array.

    An entity is a struct of `start`, `end`, `text`, `label`, `path`, `depth`, `score` and `partial`. In SQL, its
    text is `substring(text, start + 1, end - start)`.

    Args:
        df: The data frame.
        model: A model, or its path on the driver. It travels with the job, and each worker process loads it once.
        column: The name of the column of texts, or an expression such as `df.report.body`.
        output: The name of the new column. One of that name is replaced.
        min_score: As in `Model.tag`.
        groups: Adds the field `group` to each entity.
        map: As in `Model.tag`.
        threads: For each task. Spark runs a task on every core, so raise it only together with `spark.task.cpus`.
    """
    texts = df["`" + column.replace("`", "``") + "`"] if isinstance(column, str) else column
    kind = df.select(texts).schema[0].dataType
    if not isinstance(kind, types.StringType | types.CharType | types.VarcharType | types.NullType):
        raise TypeError(f"the column {column!r} holds {kind.simpleString()}; name a column of strings, or cast it")
    loaded = model if isinstance(model, Model) else load(model)
    # Wrong options should fail here, not on every executor.
    loaded.tag_many([], min_score=min_score, map=map, threads=threads)
    data = loaded.to_bytes()
    name = f"{hashlib.sha256(data).hexdigest()}.held"
    # Spark broadcasts a large function by itself. Spark Connect puts it into one message, of at most 128 MB.
    is_remote = type(df).__module__.startswith("pyspark.sql.connect.")
    if is_remote:
        _upload(df.sparkSession, name, data)
    enclosed = None if is_remote else data
    entity = types.StructType([*_ENTITY, types.StructField("group", types.StringType())]) if groups else _ENTITY
    fields = entity.fieldNames()

    def find(batches: Iterator[pandas.Series]) -> Iterator[pandas.Series]:
        own = _load_once(name, enclosed)
        for batch in batches:
            values = batch.tolist()
            present = (value for value in values if isinstance(value, str))
            tagged = own.tag_many(present, min_score=min_score, map=map, threads=threads)
            yield pandas.Series(
                [_rows(next(tagged), fields) if isinstance(value, str) else None for value in values], dtype=object
            )

    udf = pandas_udf(find, types.ArrayType(entity))  # type: ignore[call-overload]  # its stubs lack this form
    return df.withColumn(output, udf(texts.cast("string")))


def _upload(session: SparkSession, name: str, data: bytes) -> None:
    """Sends a model in pieces, as a file that only this session's tasks see."""
    names = _uploaded.setdefault(session, set())
    if name not in names:
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, name)
            path.write_bytes(data)
            session.addArtifacts(path.as_uri(), file=True)
        names.add(name)


def _read_upload(name: str) -> bytes:
    # A client of Spark Connect may lack this class, and only executors need it.
    from pyspark import SparkFiles

    return pathlib.Path(SparkFiles.get(name)).read_bytes()


def _load_once(name: str, data: bytes | None) -> Model:
    _loaded[name] = _loaded.pop(name) if name in _loaded else Model.from_bytes(data or _read_upload(name))
    if len(_loaded) > _MOST_MODELS:
        del _loaded[next(iter(_loaded))]
    return _loaded[name]


def _rows(document: Document, fields: list[str]) -> list[dict[str, Any]]:
    return [{field: getattr(entity, field) for field in fields} for entity in document.entities or ()]
