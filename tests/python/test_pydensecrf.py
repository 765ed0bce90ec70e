"""The drop-in against its stated arithmetic, and against pydensecrf itself."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import mendfield
import mendfield.pydensecrf.densecrf as dcrf
from mendfield.pydensecrf import eigen, utils

RANDOM = np.random.default_rng(0)
HEIGHT, WIDTH, LABELS = 8, 10, 3
PHOTO = RANDOM.integers(0, 60, (HEIGHT, WIDTH, 3), np.uint8)
UNARY = RANDOM.random((LABELS, HEIGHT * WIDTH), np.float32) * 3
COSTS = RANDOM.random((LABELS, LABELS), np.float32)
COMPATS = {"number": 2, "vector": np.float32([-1, 0.5, -2]), "matrix": COSTS}


def build(module=dcrf, compat=2, normalization=3, unary=UNARY, photo=PHOTO):
    crf = module.DenseCRF2D(WIDTH, HEIGHT, len(unary))
    crf.setUnaryEnergy(unary)
    crf.addPairwiseBilateral((4, 3), (20, 30, 25), photo, compat, 1, normalization)
    return crf


@pytest.mark.parametrize("compat", COMPATS)
@pytest.mark.parametrize("normalization", dcrf.NormalizationType)
def test_updates_and_divergence_follow_the_stated_formulas(compat, normalization):
    y, x = np.indices((HEIGHT, WIDTH))
    features = np.dstack([x / 4, y / 3, PHOTO / [20, 30, 25]]).reshape(-1, 5)
    kernel = mendfield.gaussian_filter(
        np.eye(len(features)), features, method="lattice", normalization="none"
    ).values
    sums = kernel.sum(1, keepdims=True)
    kernel = kernel / [1, sums.T, sums, np.sqrt(sums * sums.T)][normalization]
    costs = {"number": -2 * np.eye(3), "vector": np.diag([-1, 0.5, -2]), "matrix": (COSTS + COSTS.T) / 2}[
        compat
    ]
    q = special.softmax(-UNARY, 0)
    for _ in range(3):
        q = special.softmax(-UNARY - costs @ q @ kernel.T, 0)

    crf = build(compat=COMPATS[compat], normalization=normalization)
    found = crf.inference(3)
    assert_allclose(found, q, atol=1e-4)
    divergence = np.sum(special.xlogy(q, q) + q * UNARY + q * (costs @ q @ kernel.T))
    assert crf.klDivergence(found) == pytest.approx(divergence, rel=1e-4)


@pytest.mark.parametrize("compat", COMPATS)
def test_a_script_gives_what_pydensecrf_gives(compat):
    def script(package):
        densecrf, helpers = (importlib.import_module(f"{package}.{name}") for name in ("densecrf", "utils"))
        crf = build(densecrf, COMPATS[compat])
        crf.addPairwiseGaussian(sxy=(1, 2), compat=1, normalization=0)
        features = helpers.create_pairwise_bilateral((5, 6), 30, PHOTO, chdim=2)
        crf.addPairwiseEnergy(features, compat=1)
        q = crf.inference(5)
        return (
            np.array(q),
            crf.klDivergence(q) / 1000,
            features,
            helpers.create_pairwise_bilateral((5, 6), [9], PHOTO[..., 0]),
            helpers.create_pairwise_gaussian((1, 2, 3), (2, 3, 4)),
            helpers.unary_from_softmax(special.softmax(9 * UNARY, 0), 0.9999999),
            helpers.unary_from_labels(PHOTO[..., 0].astype(int) % 4, 3, 0.7),
            helpers.unary_from_labels(PHOTO[..., 0] % 4, 4, 0.7, zero_unsure=False),
        )

    for ours, theirs in zip(script("mendfield.pydensecrf"), script("pydensecrf"), strict=True):
        assert_allclose(ours, theirs, atol=2e-5)


@pytest.mark.parametrize("labels", [1, 2, 3])
def test_steps_update_in_place_and_equal_inference(labels):
    crf = build(unary=UNARY[:labels])
    q, first, second = crf.startInference()
    seen = np.asarray(q)
    assert_array_equal(q, crf.inference(-1))
    for _ in range(5):
        crf.stepInference(q, first, second)
    assert_array_equal(seen, crf.inference(5))
    assert seen.flags.f_contiguous
    assert isinstance(q, eigen.MatrixXf)
    assert type(q.sum()) is np.float32


def test_every_form_of_unary_gives_the_same():
    weights, features = RANDOM.random((LABELS, 2)), RANDOM.random((2, HEIGHT * WIDTH))
    expected = build(unary=weights @ features).inference(2)
    crf = build()
    for unary in dcrf.ConstUnary(weights @ features), dcrf.LogisticUnary(weights, features):
        crf.setUnary(unary)
        crf.setUnary(unary)
        assert_array_equal(crf.inference(2), expected)
    crf.setUnaryEnergy(weights, features)
    assert_array_equal(crf.inference(2), expected)
    assert_array_equal(dcrf.DenseCRF(4, 2, "ignored").startInference()[0], np.full((2, 4), 0.5))


def test_takes_arrays_of_any_type_and_stride():
    unary = np.asfortranarray(UNARY[:, ::-1], np.float64)[:, ::-1]
    unary.flags.writeable = False
    expected = build().inference(2)
    assert_array_equal(
        build(compat=[-2, -2, -2], unary=unary, photo=PHOTO.astype(np.float16)).inference(2), expected
    )
    for photo in PHOTO[..., 0], np.dstack([PHOTO, PHOTO[..., 0]]).astype(np.uint16):
        crf = build()
        crf.addPairwiseBilateral(sxy=5, srgb=20, rgbim=photo, compat=5)
        assert abs(crf.inference(2) - expected).max() > 0.1


def test_a_subclass_works():
    class Square(dcrf.DenseCRF2D):
        def __init__(self, side):
            super().__init__(w=side, h=side, nlabels=2)
            self.addPairwiseGaussian(1, 1, dcrf.KernelType.FULL_KERNEL, dcrf.NO_NORMALIZATION)

    assert_allclose(Square(3).inference(1), np.full((2, 9), 0.5))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: build(unary=np.where(np.arange(80) == 23, np.nan, UNARY)), "nan at row 2, column 3"),
        (lambda: build(unary=np.where(np.arange(80) == 23, np.inf, UNARY)), "every label at row 2, column 3"),
        (lambda: build().setUnaryEnergy(UNARY.T), r"\(80, 3\).*\(3, 80\)"),
        (lambda: build(compat=np.ones(2)), r"compat has shape \(2,\)"),
        (lambda: build(photo=PHOTO.transpose(1, 0, 2)), r"\(10, 8, 3\).*\(8, 10\)"),
        (lambda: build().addPairwiseGaussian(0, 1), "width is 0"),
        (lambda: build().addPairwiseGaussian(-1, 1), "width is -1"),
        (lambda: build().addPairwiseBilateral(3, 1e-10, PHOTO, 1), "times its width"),
        (lambda: build().addPairwiseEnergy(np.full((2, 80), np.nan), 1), "nan"),
        (lambda: dcrf.DenseCRF2D(30000, 30000, 2), "the limit is"),
        (lambda: dcrf.DenseCRF(-1, 2), "empty"),
        (lambda: dcrf.DenseCRF(5, 10**12), "labels"),
        (lambda: utils.create_pairwise_gaussian((1,), (4, 5)), "2 are needed"),
        (lambda: utils.create_pairwise_bilateral((1, 1), (1, 1), PHOTO, 2), "3 are needed"),
        (lambda: utils.unary_from_labels(np.uint8([1, 255]), 2, 0.7), "holds 255"),
        (lambda: utils.unary_from_labels([1, -1], 2, 0.7, zero_unsure=False), "holds -1"),
    ],
)
def test_mistakes_raise(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_unaries_from_labels():
    unsure, first, second = [0.5, 0.5], [0.8, 0.2], [0.2, 0.8]
    energies = utils.unary_from_labels(np.uint8([0, 1, 2, 255]), 2, 0.8, ignore=255)
    assert_allclose(np.exp(-energies).T, [unsure, first, second, unsure], atol=1e-6)
    energies = utils.unary_from_labels(np.array([False, True]), 2, 0.8, zero_unsure=False)
    assert_allclose(np.exp(-energies).T, [first, second], atol=1e-6)
    assert utils.unary_from_labels([1, 1], 1, 0.8).shape == (1, 2)


def test_logits_and_deprecated_names_warn(caplog):
    with pytest.warns(UserWarning, match="logits"):
        utils.unary_from_softmax(UNARY)
    assert_allclose(utils.softmax_to_unary([[0.0], [1.0]]), [[np.inf], [0]])
    assert_array_equal(utils.compute_unary([0, 2], 2), utils.unary_from_labels([0, 2], 2, 0.5))
    assert caplog.text.count("deprecated") == 2


@pytest.mark.parametrize("make", [eigen.matrixXf, eigen.vectorXf])
def test_none_is_no_matrix(make):
    with pytest.raises(TypeError, match="NoneType"):
        make(None)
