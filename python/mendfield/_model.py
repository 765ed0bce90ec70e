"""Learned models of every kind."""

import os
from collections.abc import Callable
from typing import TypeAlias

from . import _core
from ._arguments import PathLike
from ._run import Summary, summary_of


class Model:
    """An immutable model, from `load_model` or a `train_` function. Any number of threads may use one."""

    def __init__(self, compiled: _core.Model, summary: Summary | None = None) -> None:
        self._compiled = compiled
        self.summary = summary
        """How its training went; None if it was loaded."""

    @property
    def kind(self) -> str:
        """One of "field", "gated", "shapes" and "labels"."""
        return self._compiled.kind

    @property
    def settings(self) -> dict[str, str]:
        """What it was trained with."""
        return self._compiled.settings

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each stored array's shape, by name."""
        return {name: tuple(shape) for name, shape in self._compiled.shapes.items()}

    def save(self, path: PathLike) -> None:
        """Writes the whole file or, on failure, leaves what was there."""
        self._compiled.save(os.fspath(path))

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return self._compiled.to_bytes()

    @staticmethod
    def from_bytes(content: bytes) -> "Model":
        """The inverse of `to_bytes`."""
        return Model(_core.Model.from_bytes(content))

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes], dict[str, Summary | None]]:
        return Model.from_bytes, (self.to_bytes(),), {"summary": self.summary}

    def __repr__(self) -> str:
        return f"<mendfield.Model of kind {self.kind!r}>"


ModelLike: TypeAlias = Model | PathLike


def load_model(name_or_path: PathLike) -> Model:
    """The built-in model of that name or, if there is none, the file at that path."""
    return Model(_core.load_model(os.fspath(name_or_path)))


def builtin_model_names() -> list[str]:
    """The names that `load_model` and every `model` option know."""
    return _core.builtin_model_names()


def compiled_model(model: ModelLike) -> _core.Model:
    if not isinstance(model, Model | str | os.PathLike):
        raise TypeError(f"a model is a built-in name, a path or a Model, not {type(model).__name__}")
    return (model if isinstance(model, Model) else load_model(model))._compiled


def optional_model(model: ModelLike | None) -> _core.Model | None:
    return None if model is None else compiled_model(model)


def trained_model(result: _core.TrainingResult) -> Model:
    return Model(result.model, summary_of(result.summary))
