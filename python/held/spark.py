"""Tags a column of a Spark data frame. It needs `pip install "held-ner[spark]"`, on the executors too."""

import hashlib
from collections.abc import Iterator
from typing import Any

try:
    import pandas
    from pyspark.sql import Column, DataFrame, types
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
_loaded: dict[bytes, Model] = {}
"""The models of this worker process by their digest, the one that was used last at the end."""


def tag(
    df: DataFrame,
    model: Path | Model,
    column: str | Column = "text",
    *,
    output: str = "entities",
    min_score: float = 0.0,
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
    digest = hashlib.sha256(data).digest()

    def find(batches: Iterator[pandas.Series]) -> Iterator[pandas.Series]:
        own = _load_once(digest, data)
        for batch in batches:
            values = batch.tolist()
            present = (value for value in values if isinstance(value, str))
            tagged = own.tag_many(present, min_score=min_score, map=map, threads=threads)
            yield pandas.Series(
                [_rows(next(tagged)) if isinstance(value, str) else None for value in values], dtype=object
            )

    udf = pandas_udf(find, types.ArrayType(_ENTITY))  # type: ignore[call-overload]  # its stubs lack this form
    return df.withColumn(output, udf(texts.cast("string")))


def _load_once(digest: bytes, data: bytes) -> Model:
    _loaded[digest] = _loaded.pop(digest) if digest in _loaded else Model.from_bytes(data)
    if len(_loaded) > _MOST_MODELS:
        del _loaded[next(iter(_loaded))]
    return _loaded[digest]


def _rows(document: Document) -> list[dict[str, Any]]:
    return [{**entity.to_dict(), "partial": entity.partial} for entity in document.entities or ()]
