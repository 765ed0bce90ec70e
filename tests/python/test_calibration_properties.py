"""A random camera comes back the same from every format, and no change of a field goes unnoticed."""

import json
import re

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import mendfield

NUMBER = re.compile(r"(?<![\w.])-?\d+\.\d+(?:e[-+]\d+)?")
TERMS = "k1", "k2", "p1", "p2"


def random_camera(seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(200, 4000, 2).tolist()
    focal = random.uniform(0.5, 2) * max(width, height) * random.uniform(0.9, 1.1, 2)
    centre = random.uniform(0.4, 0.6, 2) * (width, height)
    lens = random.uniform(0.01, 0.3, 4) * random.choice([-1, 1], 4)
    return mendfield.Intrinsics(*focal.tolist(), *centre.tolist(), width, height, distortion=lens)


def matrix(c):
    return [c.fx, 0, c.cx, 0, c.fy, c.cy, 0, 0, 1]


def lens(c):
    return list(c.distortion[:4])


def named(c):
    return c._asdict() | dict(zip(TERMS, lens(c), strict=True))


def spaced(values, divider=" "):
    return divider.join(map(str, values))


def opencv(extension):
    def write(c):
        storage = cv2.FileStorage(extension, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        fields = {
            "image_width": c.width,
            "image_height": c.height,
            "camera_matrix": np.reshape(matrix(c), (3, 3)),
        }
        for key, value in (fields | {"dist_coeff": np.array([lens(c)])}).items():
            storage.write(key, value)
        return storage.releaseAndGetString()

    return write


def azure(c):
    shares = [(c.cx + 0.5) / c.width, (c.cy + 0.5) / c.height, c.fx / c.width, c.fy / c.height]
    k1, k2, p1, p2 = lens(c)
    model = {"ModelParameters": [*shares, k1, k2, *[0] * 6, p2, p1], "ModelType": "ModelBrownConrady"}
    place = {"Rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "Translation": [0, 0, 0]}
    sensor = {
        "Intrinsics": model,
        "Location": "PV0",
        "Rt": place,
        "SensorWidth": c.width,
        "SensorHeight": c.height,
    }
    return json.dumps({"CalibrationInformation": {"Cameras": [sensor]}})


def nerfstudio(c):
    k1, k2, p1, p2 = lens(c)
    frame = {"fl_x": c.fx, "fl_y": c.fy, "distortion_params": [k1, k2, 0, 0, p1, p2]}
    return json.dumps({"cx": c.cx, "cy": c.cy, "w": c.width, "h": c.height, "frames": [frame]})


PLAIN, UNSIZED, CORNER = {"distortion": ()}, {"width": 0, "height": 0}, {"first_pixel": 0.5}
# Each writer, with what its format does not keep.
FORMATS = {
    **{f"opencv{extension}": (opencv(extension), {}) for extension in (".yml", ".xml", ".json")},
    "ros": (
        lambda c: f"header:\n  seq: 1\nheight: {c.height}\nwidth: {c.width}\nD: {lens(c)}\nK: {matrix(c)}\n",
        {},
    ),
    "kalibr": (
        lambda c: (
            f"cam0:\n  intrinsics: {list(c[:4])}\n  distortion_model: radtan\n"
            f"  distortion_coeffs: {lens(c)}\n  resolution: {list(c[4:])}\n"
        ),
        {},
    ),
    "orbslam": (lambda c: "%YAML:1.0\n" + "".join(f"Camera.{k}: {v}\n" for k, v in named(c).items()), {}),
    "realsense": (
        lambda c: (
            json.dumps({"color": c._asdict() | {"coeffs": [*lens(c), 0]}})
            .replace('"cx', '"ppx')
            .replace('"cy', '"ppy')
        ),
        {},
    ),
    "azure": (azure, {}),
    "nerfstudio": (nerfstudio, CORNER),
    "colmap": (lambda c: f"1 OPENCV {spaced([*c[4:], *c[:4], *lens(c)])}\n", CORNER),
    "open3d": (
        lambda c: json.dumps(
            {
                "width": c.width,
                "height": c.height,
                "intrinsic_matrix": [c.fx, 0, 0, 0, c.fy, 0, c.cx, c.cy, 1],
            }
        ),
        PLAIN,
    ),
    "cityscapes": (
        lambda c: json.dumps(
            {"extrinsic": {"baseline": 0.2}, "intrinsic": {"fx": c.fx, "fy": c.fy, "u0": c.cx, "v0": c.cy}}
        ),
        PLAIN | UNSIZED | {"baseline": 0.2},
    ),
    "kitti": (lambda c: f"P2: {c.fx} 0 {c.cx} 0 0 {c.fy} {c.cy} 0 0 0 1 0\n", PLAIN | UNSIZED),
    "middlebury": (
        lambda c: (
            f"cam0={matrix(c)}\ncam1=[9 0 9; 0 9 9; 0 0 1]\n"
            f"doffs=2.5\nbaseline=50.0\nwidth={c.width}\nheight={c.height}"
        ),
        PLAIN | {"baseline": 0.05, "doffs": 2.5},
    ),
    "table": (lambda c: f"{spaced(named(c), ',')}\n{spaced(named(c).values(), ',')}\n", {}),
    "lines": (lambda c: "".join(f"{k} = {v}\n" for k, v in named(c).items()), {}),
    "matrix": (lambda c: spaced(matrix(c)), PLAIN | UNSIZED),
    "numbers": (lambda c: spaced(c[:4]), PLAIN | UNSIZED),
}


@pytest.fixture
def read(tmp_path):
    def read(text, reader=mendfield.read_intrinsics):
        (tmp_path / "k").write_text(text, "utf-8")
        return reader(tmp_path / "k")

    return read


@pytest.mark.parametrize("name", FORMATS)
def test_a_camera_comes_back_the_same(read, name):
    write, lost = FORMATS[name]
    for seed in range(20):
        camera = random_camera(seed)
        text = write(camera)
        found, wanted = read(text.replace(" ", "\xa0") if seed % 2 else text), camera._replace(**lost)
        assert_allclose(found, wanted, rtol=1e-14)
        assert vars(found) == vars(wanted)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("seed", range(3))
def test_no_change_of_a_number_is_ignored(read, name, seed):
    text = FORMATS[name][0](random_camera(seed))
    clean = read(text)
    start = text.index("\n") if text.startswith(("%", "<?")) else 0
    numbers = [match for match in NUMBER.finditer(text, start) if float(match[0]) not in (0, 1)]
    assert len(numbers) >= 4
    for match in numbers:
        before, after = text[: match.start()], text[match.end() :]
        assert read(f"{before}{float(match[0]) * 1.01}{after}") != clean
        for damage in "null", "nan", "1.5O", '"?"', "":
            with pytest.raises(ValueError, match="k: "):
                read(before + damage + after)


@pytest.mark.parametrize(
    "save", [json.dumps, lambda fields: "".join(f"{k}: {v}\n" for k, v in fields.items())]
)
@pytest.mark.parametrize(
    "field",
    [
        {"lens_params": [0.1, 0.2]},
        {"kc": [0.1, 0.2, 0.003, 0.004, 0]},
        {"radial_distortion": [0.1, 0.2]},
        {"distortion_params": [0.1, 0.2, 0, 0, 0, 0]},
        {"xi": 0.9},
        {"s1": 0.01},
        {"skew": 4},
        {"camera_model": "FISHEYE624"},
        {"lens_model": "double_sphere"},
        {"is_fisheye": "maybe"},
        {"K": [400, 0, 320, 0, 510, 240, 0, 0, 1]},
        {"image_size": [640, 576]},
    ],
)
def test_a_field_that_may_change_the_camera_is_named(read, save, field):
    with pytest.raises(ValueError, match=next(iter(field))):
        read(save({"fx": 500, "fy": 510, "cx": 319.5, "cy": 331.5} | field))


@pytest.mark.parametrize("seed", range(10))
def test_a_pose_comes_back_from_a_quaternion(read, seed):
    random = np.random.default_rng(seed)
    rotation, t = Rotation.from_quat(random.normal(size=4)), random.normal(size=3).tolist()
    q = rotation.as_quat().tolist()
    wanted = np.vstack([np.column_stack([rotation.as_matrix(), t]), [0, 0, 0, 1]])
    ros = {"translation": dict(zip("xyz", t, strict=True)), "rotation": dict(zip("xyzw", q, strict=True))}
    for text in (
        f"# timestamp tx ty tz qx qy qz qw\n1305031102.17 {spaced(t + q)}\n",
        f"1305031102.17 {spaced(t + q)}\n",
        f"qw,qx,qy,qz,x,y,z\n{spaced([q[3], *q[:3], *t], ',')}\n",
        json.dumps({"transform": ros}),
        json.dumps({"quaternion_xyzw": q, "translation": t}),
        f"qvec: {[q[3], *q[:3]]}\ntvec: {t}\n",
        f"Rcl: {wanted[:3, :3].ravel().tolist()}\nPcl: {t}\n",
    ):
        assert_allclose(read(text, mendfield.read_pose), wanted, atol=1e-12)
    points, camera = random.normal(0, 20, (500, 3)), (40, 40, 32, 24, 64, 48)
    assert_allclose(*(mendfield.project_points(points, camera, pose) for pose in (t + q, wanted)), rtol=1e-5)
