"""Tensors as a network leaves them, given to the functions that take arrays."""

import torch

from mendfield import refine_labels, refine_masks


def test_refinement_takes_bfloat16_tensors_that_have_gradients():
    inside = torch.hypot(*torch.meshgrid(*[torch.arange(-20.0, 20)] * 2, indexing="ij")) < 12
    logits = (8.0 * inside - 4).bfloat16().requires_grad_()
    photo = inside.bfloat16().expand(3, -1, -1)
    masks = refine_masks(logits[None], photo, scores_are="logits").masks
    assert (masks[0] == inside.numpy()).mean() > 0.99
    assert (refine_labels(logits, photo, scores_are="logits").labels == inside.numpy()).mean() > 0.99
