"""Draws a furry thing in a garden and a detector's mask of it, refines the mask, and cuts the thing out.

    python examples/cutout.py masks.png

The picture has the given mask, the refined one and the cut-out side by side.
"""

import argparse

import numpy as np
from numpy.typing import NDArray

import mendfield

SIDE, CELLS = 336, 28
RANDOM = np.random.default_rng(3)


def waves(width: float) -> NDArray[np.float64]:
    """Noise of unit variance that is alike over about `width` pixels."""
    frequencies = np.fft.fftfreq(SIDE)
    spectrum = np.exp(-20 * width**2 * (frequencies[:, None] ** 2 + frequencies**2))
    values = np.fft.ifft2(spectrum * np.fft.fft2(RANDOM.normal(size=(SIDE, SIDE)))).real
    return values / values.std()


def creature() -> NDArray[np.float64]:
    """Its opacity: a furry body with two ears and two legs."""
    y, x = np.indices((SIDE, SIDE))
    place = x - SIDE / 2 + 1j * (y - SIDE / 2)
    fur = np.interp(np.angle(place) + abs(place) / 300, np.linspace(-3, 4, 420), RANDOM.normal(size=420))
    depth = (92 + 6 * np.cos(3 * np.angle(place) + 1) + 3 * fur - abs(place)) / 5
    for root, tip, width in (
        (-35 - 70j, -75 - 145j, 22),
        (40 - 70j, 62 - 148j, 22),
        (-30 + 80j, -48 + 145j, 10),
    ):
        for side in (1,) if root.imag < 0 else (1, -1):
            spot = side * place.real + 1j * place.imag
            along = np.clip(((spot - root) / (tip - root)).real, 0, 1)
            depth = np.maximum(depth, 4 + (width - 4) * (1 - along) - abs(spot - root - along * (tip - root)))
    return np.clip(depth + 0.5, 0, 1)


def outlined(photo: NDArray[np.float64], mask: NDArray[np.bool_]) -> NDArray[np.float64]:
    picture = np.where(mask[..., None], photo, 0.55 * photo)
    picture[(mask != np.roll(mask, 1, 0)) | (mask != np.roll(mask, 1, 1))] = 255
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description="Refine a coarse mask, and cut its object out.")
    parser.add_argument("picture")
    cover = creature()
    garden = [90, 135, 85] + waves(14)[..., None] * [22, 24, 10] + waves(2)[..., None] * [8, 12, 6]
    coat = [215, 130, 60] + (12 * waves(9) + 7 * waves(1))[..., None] * [1, 1, 0.6]
    photo = np.clip(garden + cover[..., None] * (coat - garden), 0, 255).round()
    cell = SIDE // CELLS
    given = np.roll(cover, (4, -5), (0, 1)).reshape(CELLS, cell, CELLS, cell).mean((1, 3)) > 0.5

    result = mendfield.refine_masks(given, photo, alpha=True)
    assert result.alpha is not None
    cutout = mendfield.cut_out(photo, result.alpha)

    board = 225 + 25 * ((np.indices(cover.shape) // 12).sum(0) % 2)[..., None]
    panels = [
        outlined(photo, given.repeat(cell, 0).repeat(cell, 1)),
        outlined(photo, result.masks),
        board + cutout[..., 3:] / 255 * (cutout[..., :3] - board),
    ]
    mendfield.write_image(parser.parse_args().picture, np.hstack(panels).round().astype(np.uint8))


if __name__ == "__main__":
    main()
