"""Moves the outlines of a COCO file's annotations onto the edges in their photos.

    python -m mendfield.coco ANNOTATIONS IMAGES -o REFINED

It needs `pip install "mendfield[coco]"`.
"""

from .._extras import extra

with extra("coco"):
    import tqdm  # noqa: F401  The command needs it.

    from ._annotations import refine_annotation

__all__ = ["refine_annotation"]
