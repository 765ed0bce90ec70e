"""Intrinsics as people save them, and point clouds as Open3D reads them."""

import json

import numpy as np
import open3d
import pytest
import scene
from numpy.testing import assert_allclose

import mendfield

CAMERA = (525.5, 526.0, 319.5, 239.25)
OPEN3D = {"width": 640, "height": 480, "intrinsic_matrix": [525.5, 0, 0, 0, 526, 0, 319.5, 239.25, 1]}


@pytest.mark.parametrize(
    "text",
    [
        "525.5 526 319.5 239.25",
        "\ufeff525.5,526,319.5,239.25\r\n",
        "cx,cy,fx,fy\n319.5,239.25,525.5,526\n",
        "Camera 2\n\nfx: 525.5\ncx: 319.5\nfy: 526\ncy: 239.25\n",
        "\ufeff525.5, 0, 319.5\r\n0, 526, 239.25\r\n0, 0, 1\r\n",
        "# 640 x 480\n5.255e+02\t0\t3.195e+02\n0\t526\t239.25\n0\t0\t1",
        "525,5;0;319,5\n0;526;239,25\n0;0;1\n",
        "K = [525.5,0,319.5; 0,526,239.25; 0,0,1]",
        "[[525.5, 0, 0], [0, 526, 0], [319.5, 239.25, 1]]",
        "525.5 0 319.5 0\n0 526 239.25 0\n0 0 1 0\n0 0 0 1",
        "\ufeff" + json.dumps(OPEN3D, indent=1).replace("\n", "\r\n"),
        json.dumps({"extrinsic": [1] * 16, "intrinsic": OPEN3D}),
        json.dumps({"ppx": 319.5, "ppy": 239.25, "fx": 525.5, "fy": 526, "coeffs": [0] * 5}),
    ],
)
def test_intrinsics_in_every_spelling(tmp_path, text):
    (tmp_path / "k.txt").write_bytes(text.encode())
    assert mendfield.read_intrinsics(tmp_path / "k.txt")[:4] == CAMERA


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"525 526 319.5", "found 3 numbers"),
        (b"525 NaN 320 240", "found 3 numbers beside 'NaN'"),
        (b"1 2 3 4 5 6 7 8 9", "found 9 numbers"),
        (b"1,380 1,380 960 720", "no pinhole camera"),
        (b"-525 525 320 240", "no pinhole camera"),
        (b"525 9 320 0 525 240 0 0 1", "skew"),
        ("525 525 320 240".encode("utf-16"), "UTF-8"),
        (b'{"width": 640', "JSON is damaged"),
    ],
)
def test_doubtful_intrinsics_are_refused(tmp_path, content, words):
    (tmp_path / "k.txt").write_bytes(content)
    with pytest.raises(ValueError, match=f"k.txt: .*{words}"):
        mendfield.read_intrinsics(tmp_path / "k.txt")


def test_the_cloud_is_the_one_that_open3d_makes(tmp_path):
    color, depth, _, camera = scene.render(60, 80)
    pinhole = open3d.camera.PinholeCameraIntrinsic(80, 60, *camera)
    open3d.io.write_pinhole_camera_intrinsic(str(tmp_path / "k.json"), pinhole)
    stddev = np.random.default_rng(0).uniform(0, 9, depth.shape)
    mendfield.write_cloud(
        tmp_path / "a.ply", depth, tmp_path / "k.json", color=color, stddev=stddev, scale=1e-3
    )

    wanted = open3d.geometry.PointCloud.create_from_depth_image(open3d.geometry.Image(depth), pinhole)
    found = open3d.t.io.read_point_cloud(str(tmp_path / "a.ply")).point
    assert_allclose(found.positions.numpy(), wanted.points, atol=1e-5)
    assert_allclose(found.colors.numpy(), color[depth > 0])
    assert_allclose(found.stddev.numpy().ravel(), stddev[depth > 0] / 1000, rtol=1e-5)


def test_disparity_is_in_the_pixels_of_the_map_before_upsampling(tmp_path):
    coarse, fine = np.full((6, 8), 2.0), np.full((12, 16), 2.0)
    options = {"kind": "disparity", "source": coarse}
    with pytest.raises(ValueError, match="baseline"):
        mendfield.write_cloud(tmp_path / "a.ply", fine, (20, 20, 7.5, 5.5), **options)
    mendfield.write_cloud(tmp_path / "a.ply", fine, (20, 20, 7.5, 5.5), baseline=0.5, **options)
    assert_allclose(np.array(open3d.io.read_point_cloud(str(tmp_path / "a.ply")).points)[:, 2], 10 * 0.5 / 2)


def test_intrinsics_of_another_size_must_state_it(tmp_path):
    depth, camera = np.ones((48, 64)), mendfield.Intrinsics(*CAMERA)
    with pytest.raises(ValueError, match="far from the centre"):
        mendfield.write_cloud(tmp_path / "a.ply", depth, camera)
    with pytest.raises(ValueError, match="another aspect ratio"):
        mendfield.write_cloud(tmp_path / "a.ply", depth, camera._replace(width=640, height=360))
    assert mendfield.write_cloud(tmp_path / "a.ply", depth, camera._replace(width=640, height=480)) == 48 * 64


def test_a_stereo_calibration_gives_the_baseline_and_doffs(cli):
    camera = "[20 0 7.5; 0 20 5.5; 0 0 1]"
    with open("calib.txt", "w") as file:
        file.write(f"cam0={camera}\ncam1={camera}\ndoffs=6\nbaseline=200\nwidth=16\nheight=12\n")
    np.save("disp.npy", np.full((12, 16), 2.0))
    cli(
        "depth",
        "disp.npy",
        "--kind",
        "disparity",
        "-o",
        "a.npy",
        "--cloud",
        "a.ply",
        "--intrinsics",
        "calib.txt",
    )
    assert_allclose(np.array(open3d.io.read_point_cloud("a.ply").points)[:, 2], 20 * 0.2 / (2 + 6))
    halved = mendfield.points_of(np.ones((6, 8)), "calib.txt", kind="disparity", baseline=200)
    assert_allclose(halved[..., 2], 20 * 200 / (2 + 6))


def test_a_camera_that_counts_from_the_corner_has_the_same_rays():
    corner = mendfield.Intrinsics(20, 20, 8, 6, 16, 12, first_pixel=0.5)
    for depth in np.ones((12, 16)), np.ones((24, 32)):
        assert_allclose(
            mendfield.points_of(depth, corner), mendfield.points_of(depth, (20, 20, 7.5, 5.5, 16, 12))
        )


def test_normals_face_the_camera_and_do_not_look_across_edges():
    _, depth, _, (focal, _, cx, cy) = scene.render(240, 320)
    rows, columns = np.indices(depth.shape)
    rays = np.dstack([(columns - cx) / focal, (rows - cy) / focal, np.ones(depth.shape)])
    away = scene.trace(rays, np.zeros(3))[2]
    normals = mendfield.normals_of(depth, (focal, focal, cx, cy))
    assert (np.isnan(normals).all(-1) == (depth == 0)).all()
    cosines = -(normals * away).sum(-1)[depth > 0] / np.linalg.norm(away[depth > 0], axis=-1)
    assert np.percentile(np.degrees(np.arccos(cosines.clip(-1, 1))), [50, 97]) == pytest.approx([0, 0], abs=3)


def test_the_mesh_is_cut_at_steps_and_not_on_slopes(tmp_path):
    floor = 1000 / np.linspace(0.3, 1, 12)[:, None] * np.ones(16)  # Its rows lie up to 21% apart.
    assert len(mendfield.mesh_of(floor, (20, 20, 7.5, 5.5)).triangles) == 2 * 11 * 15

    depth = np.full((12, 16), 1000.0)
    depth[:, 8:] = 1100
    depth[3, 3] = 0
    vertices, triangles = mendfield.mesh_of(depth, (20, 20, 7.5, 5.5))
    assert (len(vertices), len(triangles)) == (12 * 16 - 1, 2 * 11 * 14 - 4)
    assert np.ptp(vertices[triangles][..., 2], axis=1).max() == 0
    assert len(mendfield.mesh_of(depth, (20, 20, 7.5, 5.5), max_step=0.2).triangles) == 2 * 11 * 15 - 4

    mendfield.write_mesh(tmp_path / "a.ply", depth, (20, 20, 7.5, 5.5), color=depth / 1100, normals=True)
    mesh = open3d.io.read_triangle_mesh(str(tmp_path / "a.ply"))
    assert_allclose(mesh.vertices, vertices)
    assert_allclose(mesh.triangles, triangles)
    assert mesh.has_vertex_colors()
    for normals in np.array(mesh.vertex_normals), np.array(mesh.compute_triangle_normals().triangle_normals):
        assert_allclose(normals[:, 2], -1)
