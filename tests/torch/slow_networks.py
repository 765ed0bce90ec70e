"""A real network from the hub. `scripts/test-torch slow` runs this."""

import numpy as np
import scene

import mendfield
from mendfield.networks import DepthNetwork


def test_dpt_large_sees_the_room():
    frame, network = scene.render(), DepthNetwork("Intel/dpt-large")
    guess = network(frame.color)
    assert network.prior_kind == "disparity"
    assert np.corrcoef(guess.ravel(), 1 / frame.truth.ravel())[0, 1] > 0.8

    points = np.where(np.random.default_rng(0).random(guess.shape) < 1e-4, frame.truth, 0)
    plain = mendfield.complete_depth(points, frame.color, max_risk=1)
    helped = mendfield.complete_depth(
        points, frame.color, max_risk=1, prior=guess, prior_kind=network.prior_kind
    )
    assert abs(helped.depth - frame.truth).mean() < abs(plain.depth - frame.truth).mean()
