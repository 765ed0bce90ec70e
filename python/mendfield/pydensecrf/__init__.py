"""The interface and arithmetic of pydensecrf. Put `mendfield.` before its name in a script's imports."""

from . import densecrf, eigen, utils

__all__ = ["densecrf", "eigen", "utils"]
