"""Filters, the dense CRF and embeddings as Python sees them. The arithmetic is tested in C++."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse, spatial, special

import mendfield

RANDOM = np.random.default_rng(0)


def test_position_widths_follow_the_axes_of_a_volume():
    values = RANDOM.random((6, 9, 11, 2))
    result = mendfield.gaussian_filter(values, position_width=(0.5, 1, 2), normalization="after")

    def blur(array):
        return ndimage.gaussian_filter(array, (0.5, 1, 2, 0), mode="constant")

    assert result.method == "separable"
    assert_allclose(result.values, blur(values) / blur(np.ones_like(values)), atol=1e-4)


@pytest.mark.parametrize("label_axis", [0, -1])
def test_one_update_with_features_per_label_and_a_cost_matrix(label_axis):
    unary, features, costs = RANDOM.random((3, 4, 5)), RANDOM.random((3, 4, 5, 2)), RANDOM.random((3, 3))
    crf = mendfield.DenseCrf(np.moveaxis(unary, 0, label_axis), label_axis=label_axis)
    kernel = crf.add_kernel(per_label=features, feature_width=0.5, compatibility=costs, normalization="none")
    crf.set_weight(kernel, 0.3)
    result = pickle.loads(pickle.dumps(crf.infer(iterations=1)))

    start = special.softmax(-unary.reshape(3, -1), 0)
    points = features.reshape(3, -1, 2) / 0.5
    sent = [
        np.exp(-spatial.distance.cdist(f, f, "sqeuclidean") / 2) @ q
        for f, q in zip(points, start, strict=True)
    ]
    expected = special.softmax(-unary - 0.3 * (costs @ sent).reshape(unary.shape), 0)
    assert_allclose(np.moveaxis(result.probabilities, label_axis, 0), expected, atol=1e-5)
    assert_array_equal(result.labels, expected.argmax(0))


def test_clamped_points_spread_through_any_dissimilarity():
    ring = np.arange(300) * 2 * np.pi / 300
    embedding = mendfield.embed(lambda i, j: 2 * abs(np.sin((ring[i] - ring[j]) / 2)), len(ring))
    crf = mendfield.DenseCrf(np.zeros((2, 300)))
    crf.add_kernel(embedding.features, feature_width=0.5, weight=3)
    crf.clamp(np.select([np.arange(300) == 0, np.arange(300) == 150], [0, 1], -1))
    result = crf.infer(iterations=100)
    assert embedding.features.shape == (300, 2)
    assert result.summary.stop_reason == "converged"
    assert_array_equal(result.labels[[280, 20, 130, 170]], [0, 0, 1, 1])
    assert crf.free_energy(result.probabilities).total < crf.free_energy(np.full((2, 300), 0.5)).total


def test_a_matrix_a_graph_and_an_image_of_one_line_embed_alike():
    line = np.arange(12.0)
    edges = np.stack([line[:-1], line[1:]], 1).astype(int)
    for embedding in (
        mendfield.embed(abs(line - line[:, None]), landmarks=[0, 3, 7]),
        mendfield.isomap(edges),
        mendfield.isomap(sparse.eye(12, k=1)),
        mendfield.isomap(image=np.zeros((1, 12))),
    ):
        assert_allclose(abs(embedding.features.ravel() - embedding.features.flat[0]), line, atol=1e-4)


def test_a_field_that_frees_its_lattice_in_the_last_update_is_unharmed():
    """Only a large one does. A tolerance that is met stops the same update without freeing anything."""
    unary = np.random.default_rng(0).random((800, 900, 24), np.float32)
    crf = mendfield.DenseCrf(unary, label_axis=-1, threads=2)
    crf.add_kernel(position_width=2, method="lattice")
    kept = crf.infer(iterations=2, tolerance=1)
    assert kept.summary.iterations == 1
    assert_array_equal(crf.infer(iterations=1, tolerance=0).probabilities, kept.probabilities)


def zeros(*shape):
    return np.broadcast_to(np.float32(0), shape)


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        (lambda: mendfield.DenseCrf(zeros(4097, 2, 2)), 4096),
        (lambda: mendfield.DenseCrf(zeros(64, 8000, 8000)), 2**31),
        (lambda: mendfield.refine_labels(zeros(64, 8000, 8000)), 2**31),
        (lambda: mendfield.refine_labels(zeros(4097, 2, 2)), 4096),
        (lambda: mendfield.refine_labels(zeros(2, 2), zeros(2, 2, 4097)), 4096),
        (lambda: mendfield.gaussian_filter(zeros(9, 1), zeros(9, 129)), 128),
        (lambda: mendfield.embed(lambda i, j: j, 10**6, landmarks=10**5), 4096),
        (lambda: mendfield.train_shapes([zeros(8000, 8000)] * 9), 2**29),
    ],
)
def test_an_input_past_a_limit_is_refused(call, limit):
    with pytest.raises(ValueError, match=f"(is|to) {limit}"):
        call()


def test_errors_name_their_cause():
    crf = mendfield.DenseCrf(np.zeros((2, 4, 5)))
    with pytest.raises(ValueError, match=r"\(5, 4\).*\(4, 5\)"):
        crf.add_kernel(np.zeros((5, 4)))
    with pytest.raises(ValueError, match="must be 2 x 2"):
        crf.add_kernel(position_width=1, compatibility=[1, 2, 3])
    with pytest.raises(ValueError, match="1 sets of features for 2 labels"):
        crf.add_kernel(per_label=[np.zeros((4, 5))])
    with pytest.raises(ValueError, match="gave 1 values for 9 points"):
        mendfield.embed(lambda i, j: [1.0], 9)
    with pytest.raises(ZeroDivisionError):
        mendfield.embed(lambda i, j: 1 / 0, 9)
    with pytest.raises(mendfield.Cancelled):
        crf.infer(progress=lambda progress: False)


def test_a_build_without_cuda_says_so():
    with pytest.raises(ValueError, match="this build has no CUDA support"):
        mendfield.DenseCrf(np.zeros((2, 4, 4)), device="cuda")
