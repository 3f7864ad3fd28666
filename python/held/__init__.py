"""Finds nested entities and their roles, with a model that you train on your own documents.

    model = held.train("train.jsonl", labels={"PERSON": ["SUSPECT", "VICTIM"]})
    for entity in model.tag("Anna stole Ada's car").entities:  # the names are fictional
        print(entity.text, entity.label, entity.score)

`held.spacy` is a component for spaCy, and `held.spark` tags Spark data frames.
"""

import typing as _typing

from . import _held
from ._documents import Document, Entity, to_pandas
from ._jobs import agree, evaluate, read, train
from ._messages import DataWarning
from ._model import Model, load
from ._redacted import Redacted
from ._redaction import redact, restore

__all__ = [
    "DataWarning",
    "Document",
    "Entity",
    "Model",
    "Redacted",
    "agree",
    "evaluate",
    "load",
    "read",
    "redact",
    "restore",
    "to_pandas",
    "train",
]
__version__: str = _held.VERSION

# Pickles and tracebacks then hold the public names, which stay.
for _name in __all__:
    globals()[_name].__module__ = __name__

# Type checkers would take any misspelt name for a module.
if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Makes `held.spark` work after a plain `import held`, without loading PySpark for everyone."""
        if name in ("spacy", "spark"):
            return __import__(f"{__name__}.{name}", fromlist=[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
