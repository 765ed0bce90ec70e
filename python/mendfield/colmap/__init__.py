"""Depth maps for the images of a COLMAP capture, from the points that each one saw.

    python -m mendfield.colmap SPARSE IMAGES -o OUT [--prior PRIORS]

It needs `pip install "mendfield[colmap]"`.
"""

from .._extras import extra

with extra("colmap"):
    from ._capture import Capture, View

__all__ = ["Capture", "View"]
