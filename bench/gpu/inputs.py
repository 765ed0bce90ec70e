"""Writes scikit-image's sample pictures for timing.py, so that the GPU's machine needs only NumPy.

python bench/gpu/inputs.py INPUTS.npz
"""

import sys

import numpy as np
from skimage import data, segmentation, transform

if __name__ == "__main__":
    left_view, _, disparity = data.stereo_motorcycle()
    inputs = {"left_view": left_view[:480, :640], "metres": np.float32(50 / disparity[:480, :640])}
    for height, width in (375, 500), (1080, 1920):
        photo = transform.resize(data.astronaut(), (height, width), preserve_range=True).astype(np.uint8)
        inputs[f"photo_{height}"] = photo
        inputs[f"regions_{height}"] = segmentation.slic(photo[::4, ::4], 40, start_label=0)
    np.savez_compressed(sys.argv[1], **inputs)
