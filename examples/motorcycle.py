"""Writes a real scene with its real holes: the motorcycle of the Middlebury 2014 stereo data set
(Scharstein et al.), which scikit-image ships.

python examples/motorcycle.py FOLDER
"""

import sys
from pathlib import Path

from skimage.data import stereo_motorcycle

import mendfield

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
left, _, disparity = stereo_motorcycle()
mendfield.write_image(folder / "color.png", left)
mendfield.write_depth(folder / "disparity.pfm", disparity)
