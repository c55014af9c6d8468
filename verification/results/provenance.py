"""What a report was made from."""

from __future__ import annotations

import hashlib
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from boosting import Ensemble

_LIBRARIES = {"sklearn": "scikit-learn", "xgboost": "XGBoost", "lightgbm": "LightGBM", "catboost": "CatBoost"}


@dataclass(frozen=True)
class SourceFile:
    """A file, with the SHA-256 that it had when it was verified."""

    path: Path
    sha256: str

    def to_dict(self) -> dict[str, str]:
        """The folder is left out: it is private, and would make a report's bytes vary."""
        return {"name": self.path.name, "sha256": self.sha256}


@dataclass(frozen=True)
class Provenance:
    file: SourceFile | None = None
    model_file: SourceFile | None = None
    ensemble: Ensemble | None = None
    #: The version of the library whose object the model was.
    libraries: dict[str, str] = field(default_factory=dict)
    options: dict[str, object] = field(default_factory=dict)

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in (self.file, self.model_file) if source]


def source_file(source: object) -> SourceFile | None:
    """The file at a path, with its digest. None if the source is not a path."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source).absolute()
    with path.open("rb") as stream:
        return SourceFile(path, hashlib.file_digest(stream, "sha256").hexdigest())


def libraries_of(model: Any) -> dict[str, str]:
    """The name and version of the library that a model comes from, if any.

    Wrappers are recognised by their attributes, since the readers' test would import scikit-learn for a plain net.
    """
    while (inner := _held_by(model)) is not None:
        model = inner
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    package = next((name for name in packages if name in _LIBRARIES), None)
    return {_LIBRARIES[package]: sys.modules[package].__version__} if package else {}


def _held_by(wrapper: Any) -> Any:
    """The model in a pipeline, a search, a threshold or a calibration. None for any other object."""
    if hasattr(wrapper, "steps"):
        return wrapper.steps[-1][1]
    return getattr(wrapper, "best_estimator_", getattr(wrapper, "estimator", None))
