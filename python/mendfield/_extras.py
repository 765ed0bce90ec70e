"""The optional modules' packages."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Round the imports of an extra's packages. If one is missing, the error says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f'mendfield.{name} needs {error.name}: pip install "mendfield[{name}]"'
        raise ModuleNotFoundError(message, name=error.name) from None
