"""Trains a tiny network through the dense CRF, from a few labelled pixels of generated photos.

The network sees the photo at a quarter of its size, so its own borders are coarse. The CRF layer moves them
onto the photo's edges, and the CRF loss spreads the labelled pixels' classes to the others.

    python examples/torch_scribbles.py
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mendfield.torch import DenseCrf, DenseCrfLoss

SIDE = 72
UNLABELLED = -100


def scenes(count: int) -> tuple[Tensor, Tensor]:
    """Photos of a reddish and a bluish disc on a greenish ground, and their true labels."""
    y, x = torch.meshgrid(torch.arange(SIDE), torch.arange(SIDE), indexing="ij")
    truth = torch.zeros(count, SIDE, SIDE, dtype=torch.long)
    for label in (1, 2):
        row, column, radius = torch.rand(3, count, 1, 1)
        truth[torch.hypot(y - SIDE * row, x - SIDE * column) < 10 + 15 * radius] = label
    colors = 0.5 * torch.eye(3)[[1, 0, 2]] + 0.2 * torch.rand(count, 3, 3)
    photos = colors[torch.arange(count)[:, None, None], truth].permute(0, 3, 1, 2)
    return photos + 0.02 * torch.randn(photos.shape), truth


def train(steps: int = 40, seed: int = 0) -> tuple[float, float]:
    """The share of wrong pixels in new photos, before and after the CRF."""
    torch.manual_seed(seed)
    network = nn.Sequential(
        nn.Conv2d(3, 12, 4, stride=4),
        nn.Tanh(),
        nn.Conv2d(12, 3, 1),
        nn.Upsample(scale_factor=4, mode="bilinear"),
    )
    crf = DenseCrf(labels=3, smooth_width=1, color_weight=2)
    crf_loss = DenseCrfLoss()
    optimiser = torch.optim.Adam([*network.parameters(), *crf.parameters()], lr=0.03)
    for _ in range(steps):
        photos, truth = scenes(2)
        scribbles = torch.where(torch.rand(truth.shape) < 0.01, truth, UNLABELLED)
        logits = network(photos - photos.mean())
        loss = functional.cross_entropy(crf(logits, photos), scribbles, ignore_index=UNLABELLED)
        loss = loss + 0.2 * crf_loss(logits.softmax(1), photos)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    photos, truth = scenes(8)
    with torch.no_grad():
        logits = network(photos - photos.mean())
        before, after = (
            (scores.argmax(1) != truth).float().mean() for scores in (logits, crf(logits, photos))
        )
    return float(before), float(after)


if __name__ == "__main__":
    print("Wrong pixels: {:.2%} from the network, and {:.2%} after the CRF".format(*train()))
