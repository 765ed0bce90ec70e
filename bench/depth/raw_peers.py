"""What people clean raw depth with today."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from cases import Case, fill_nearest
from peers import Method, delaunay, nearest
from scipy import spatial


def background_fill(case: Case) -> np.ndarray:
    """Each gap in a row takes the smaller disparity of its two ends, as the stereo benchmarks do."""
    columns = np.arange(case.given.shape[1])
    ends = []
    for step in (1, -1):
        rows = case.given[:, ::step]
        last = np.take_along_axis(rows, np.maximum.accumulate(np.where(rows > 0, columns, 0), axis=1), axis=1)
        ends.append(np.where(last > 0, last, np.inf)[:, ::step])
    return fill_nearest(np.nan_to_num(np.minimum(*ends), posinf=0).astype(np.float32))


def then_weighted_median(case: Case, first: Method, radius: int) -> np.ndarray:
    return cv2.ximgproc.weightedMedianFilter(case.color, first(case).astype(np.float32), radius, sigma=25)


def median(case: Case) -> np.ndarray:
    return cv2.medianBlur(cv2.medianBlur(nearest(case), 5), 5)


def after_vote(case: Case, then: Method) -> np.ndarray:
    """Drops each point that is not within 10% of at least two of its eight nearest."""
    points = np.argwhere(case.given > 0)
    level = np.log(case.given[case.given > 0])
    around = spatial.KDTree(points).query(points, 9)[1][:, 1:]
    given = case.given.copy()
    given[tuple(points[(np.abs(level[around] - level[:, None]) < 0.1).sum(1) < 2].T)] = 0
    return then(replace(case, given=given))


def without_see_through(case: Case, then: Method) -> np.ndarray:
    """Drops each point that lies a quarter farther than the nearest one within three pixels."""
    front = cv2.erode(np.where(case.given > 0, case.given, np.inf), np.ones((7, 7), np.uint8))
    return then(replace(case, given=np.where(case.given / 1.25 > front, 0, case.given)))


def dilation(case: Case) -> np.ndarray:
    """As in IP-Basic (Ku, Harakeh and Waslander, 2018): near points grow over far ones, then a median."""
    top = case.given.max() + 1
    nearness = np.where(case.given > 0, top - case.given, 0).astype(np.float32)
    nearness = cv2.dilate(nearness, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    nearness = cv2.morphologyEx(nearness, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    return top - cv2.GaussianBlur(cv2.medianBlur(fill_nearest(nearness), 5), (5, 5), 0)


DENSE: dict[str, Method] = {
    "nearest": nearest,
    "nearest, median": median,
    "nearest, weighted median": partial(then_weighted_median, first=nearest, radius=8),
}
SPARSE: dict[str, Method] = {
    "nearest": nearest,
    "nearest, weighted median": partial(then_weighted_median, first=nearest, radius=8),
    "Delaunay": delaunay,
    "vote, Delaunay": partial(after_vote, then=delaunay),
}
PEERS: dict[str, dict[str, Method]] = {
    "matcher": {
        "nearest": nearest,
        "background": background_fill,
        "background, weighted median": partial(then_weighted_median, first=background_fill, radius=8),
    },
    "strays": SPARSE,
    "speckles": DENSE,
    "lidar": {
        "nearest": nearest,
        "dilation": dilation,
        "no see-through, Delaunay": partial(without_see_through, then=delaunay),
    },
    "glass": DENSE,
}
