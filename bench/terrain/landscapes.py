"""Generated terrain, in metres, and the voids that surveys leave in it."""

import numpy as np
from scipy import ndimage


def fractal(random, size, hurst, widest, stretch=1.0):
    """A Gaussian surface whose differences grow as distance^hurst, up to `widest` pixels."""
    down, across = np.meshgrid(*[np.fft.fftfreq(2 * size)] * 2, indexing="ij")
    turned = (across + 1j * down) * np.exp(1j * random.uniform(0, np.pi))
    squared = turned.real**2 * stretch + turned.imag**2 / stretch + widest**-2.0
    noise = np.fft.fft2(random.normal(size=squared.shape))
    surface = np.fft.ifft2(noise * squared ** (-(hurst + 1) / 2)).real[:size, :size]
    return (surface - surface.mean()) / surface.std()


def hills(random, size):
    return fractal(random, size, random.uniform(0.4, 1.2), random.uniform(40, 300), random.uniform(1, 2))


def ridges(random, size):
    """Folded rock: sharp crests whose direction drifts."""
    stretch = random.uniform(1.5, 3.5)
    crests = -np.abs(fractal(random, size, 2, random.uniform(30, 90), stretch))
    places = np.indices((size, size)) + [6 * fractal(random, size, 2, size) for _ in range(2)]
    folded = ndimage.map_coordinates(crests, places, mode="mirror")
    return folded + 0.4 * fractal(random, size, random.uniform(0.6, 1), 100)


def valleys(random, size):
    """Rivers in balance with uplift: the slope falls with the area that drains through it."""
    steps = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x])
    lengths, pixels = np.hypot(*steps.T), np.arange(size * size).reshape(size, size)
    hardness = np.exp(0.4 * fractal(random, size, 0.5, 60))
    inland = np.pad(np.ones((size - 2, size - 2), bool), 1)
    heights = 0.15 * ndimage.distance_transform_edt(inland) + fractal(random, size, 0.8, 80)
    for _ in range(40):
        around = np.stack([np.roll(heights, -step, (0, 1)) for step in steps])
        slopes = (heights - around) / lengths[:, None, None]
        way, drains = slopes.argmax(0), (slopes.max(0) > 0) & inland
        outlets = np.stack([np.roll(pixels, -step, (0, 1)) for step in steps])
        outlet = np.where(drains, np.take_along_axis(outlets, way[None], 0)[0], size * size).ravel()
        # Sums along each river, by doubling the reach of a step. The last place is the sea.
        jumps = [np.append(outlet, size * size)]
        for _ in range(8):
            jumps.append(jumps[-1][jumps[-1]])
        area = np.append(np.ones(size * size), 0)
        for jump in jumps:
            area += np.bincount(jump, area, area.size)
        slope = hardness / (area[:-1].reshape(size, size) + 3) ** 0.4
        rise = np.append(np.where(drains, slope * lengths[way], around.mean(0) * inland), 0)  # Pits fill up.
        for jump in jumps:
            rise += rise[jump]
        heights = 0.7 * heights + 0.3 * rise[:-1].reshape(size, size)
    return ndimage.gaussian_filter(heights, random.uniform(0.5, 1))


def coast(random, size):
    """Rough mountains beside plains and a smooth sea floor."""
    land = fractal(random, size, 1, 120, random.uniform(1, 2.5))
    rock = fractal(random, size, random.uniform(0.2, 0.7), random.uniform(15, 60), random.uniform(1, 2))
    return np.logaddexp(0, 3 * (land + 0.8 * rock)) / 3 + 0.12 * land + 0.03 * rock - 0.2


LANDSCAPES = {"hills": hills, "ridges": ridges, "valleys": valleys, "coast": coast}


def landscape(name, random, size=192):
    heights = LANDSCAPES[name](random, size)
    return (200 * heights / heights.std()).astype(np.float32)


def discs(random, shape, radii):
    """They cover about a tenth of the map."""
    y, x = np.indices(shape)
    void = np.zeros(shape, bool)
    while void.mean() < 0.1:
        void |= np.hypot(y - random.uniform(0, shape[0]), x - random.uniform(0, shape[1])) < random.uniform(
            *radii
        )
    return void


VOIDS = {
    "small": lambda random, shape: discs(random, shape, (2, 6)),
    "large": lambda random, shape: discs(random, shape, (8, 24)),
    "clouds": lambda random, shape: fractal(random, max(shape), 0.9, 50)[: shape[0], : shape[1]] > 0.85,
    "stripes": lambda random, shape: (np.indices(shape).T @ [1, random.uniform(-1, 1)]).T % 32 < 7,
    "points": lambda random, shape: random.random(shape) > 0.05,
}
