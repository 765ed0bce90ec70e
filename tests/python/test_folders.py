"""Whole data sets: pairing, bad files, resuming, shards, and runs that are cut short."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask_fill
import numpy as np
import pytest
import scene
from distributed import Client
from numpy.testing import assert_array_equal
from PIL import Image

import mendfield


def put(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    mendfield.write_image(path, pixels)


def make_frames(depth_names, color_names=(), size=(24, 32)):
    for part, names in ("depth", depth_names), ("color", color_names):
        for index, name in enumerate(names):
            put(name, getattr(scene.render(*size, index=index), part))


def make_sequence(count):
    """Frames that take long enough to be interrupted."""
    make_frames(["in/depth/0.png"], ["in/color/0.png"], size=(240, 320))
    for part in "depth", "color":
        for index in range(1, count):
            os.link(f"in/{part}/0.png", f"in/{part}/{index}.png")


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def kitti(part, frame):
    return f"d/{part}/2011_09_26_drive_0002_sync_{part}_{frame:010}_image_02.png"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def assert_whole_and_alike(folder, count):
    results = [mendfield.read_depth(path) for path in Path(folder).rglob("*.png")]
    assert len(results) == count
    given = mendfield.read_depth("in/depth/0.png"), mendfield.read_photo("in/color/0.png")
    wanted = np.nan_to_num(np.rint(mendfield.complete_depth(*given).depth))
    assert all(np.array_equal(result, wanted) for result in results)


@pytest.mark.parametrize(
    ("depths", "colors", "arguments"),
    [
        (["d/A.PNG", "d/b.tif"], ["c/a.jpg", "c/B.ppm"], ["d", "--color", "c"]),
        (["d/x/1.png", "d/y/1.png"], ["c/x/1.png", "c/y/1.png"], ["d", "--color", "c"]),
        (["d/x/depth.png", "d/y/disp.png"], ["d/x/color.jpg", "d/y/rgb.png"], ["d"]),
        (["d/f-0.depth.png", "d/f-1.depth.png"], ["d/f-0.color.png", "d/f-1.color.png"], ["d"]),
        (["d/depth_7.png", "d/depth_8.png"], ["d/frame_7.png", "d/frame_8.jpg"], ["d"]),
        (["d/depth000.png", "d/depth001.png"], ["d/frame000.jpg", "d/frame001.jpg"], ["d"]),
        (["d/a_depth.png", "d/b_depth.png"], ["d/a.jpg", "d/b.jpg"], ["d"]),
        (["d/0.png", "d/10.png"], ["c/frame_0000.png", "c/frame_0010.png"], ["d", "--color", "c"]),
        (["d/1.05.png", "d/1.5.png"], ["c/frame_1.05.png", "c/frame_1.5.png"], ["d", "--color", "c"]),
        (
            ["d/caf\u00e9.png", "d/\u00c4rger.png"],
            ["c/cafe\u0301.jpg", "c/a\u0308rger.jpg"],
            ["d", "--color", "c"],
        ),
        ([kitti("velodyne_raw", 5), kitti("velodyne_raw", 8)], [kitti("image", 5), kitti("image", 8)], ["d"]),
        (
            [
                "d/drive/proj_depth/velodyne_raw/image_02/05.png",
                "d/drive/proj_depth/velodyne_raw/image_03/05.png",
            ],
            ["c/drive/image_02/data/05.png", "c/drive/image_03/data/05.png"],
            ["d", "--color", "c"],
        ),
        (
            ["d/depth/1305031102.160407.png", "d/depth/1305031102.226738.png"],
            ["d/rgb/1305031102.175304.png", "d/rgb/1305031102.211214.png", "d/rgb/1305031102.243211.png"],
            ["d"],
        ),
    ],
)
def test_each_frame_gets_its_own_photo(cli, depths, colors, arguments):
    make_frames(depths, colors)
    Path("d/notes.txt").write_text("not an image")
    Path("d/._A.png").write_text("what macOS leaves")
    cli("depth", *arguments, "-o", "out")
    assert files_in("out") == [name.removeprefix("d/") for name in depths]
    for depth, color in zip(depths, colors, strict=False):
        cli("depth", depth, "--color", color, "-o", "one.npy")
        assert_array_equal(mendfield.read_depth(depth.replace("d/", "out/", 1)), np.load("one.npy"))


def test_kitti_s_three_folders_pair_and_a_truth_is_never_a_photo(cli):
    make_frames([kitti("velodyne_raw", 5), kitti("velodyne_raw", 8)], [kitti("image", 5)])
    make_frames([kitti("groundtruth_depth", 5), kitti("groundtruth_depth", 8)])
    result = cli("depth", "d/velodyne_raw", "--color", "d/image", "-o", "out", status=1)
    assert "0000000008_image_02.png: no file in d/image" in result.stderr
    assert json.loads(cli("evaluate", "out", "d/groundtruth_depth", "--json").stdout)["failed"] == 0
    with pytest.raises(ValueError, match=r"0000000008_image_02\.png: no file in d"):
        mendfield.pair_frames("d")


def test_depth_confidence_and_frame_pair_in_one_folder(cli):
    make_frames(["d/depth_7.png"], ["d/frame_7.jpg"])
    put("d/conf_7.png", np.tri(24, 32, 20, np.uint8))
    cli("depth", "d", "--confidence", "d", "-o", "out")
    cli("depth", "d/depth_7.png", "--color", "d/frame_7.jpg", "--confidence", "d/conf_7.png", "-o", "one.png")
    assert files_in("out") == ["depth_7.png"]
    assert Path("out/depth_7.png").read_bytes() == Path("one.png").read_bytes()


def test_a_frame_that_is_no_photo_is_not_taken_for_one(cli):
    make_frames(["d/depth/frame_1.png", "d/ir/frame_1.png", "d/raw/frame_1.png"])
    assert [photo for _, photo in mendfield.pair_frames("d")] == [None] * 3


def test_a_scan_of_nuscenes_pairs_with_its_photo(cli):
    make_frames([], ["c/0001.jpg"])
    Path("d").mkdir()
    wall = mendfield.points_of(np.full((24, 32), 5.0), (30, 30, 15.5, 11.5)).reshape(-1, 3)
    np.pad(wall, ((0, 0), (0, 2))).tofile("d/0001.pcd.bin")
    np.savetxt("pose.txt", np.eye(4))
    placed = "--intrinsics", "30,30,15.5,11.5", "--pose", "pose.txt"
    cli("depth", "d", "--color", "c", *placed, "--scale", 256, "-o", "out")
    assert (mendfield.read_depth("out/0001.png") == 5 * 256).all()


def test_links_that_lead_back_up_are_not_followed(cli):
    make_frames(["set/d/a.png", "set/other/b.png", "elsewhere/c.png"])
    for link, target in {"self": ".", "up": "..", "more": "../../elsewhere", "more/back": "../set/d"}.items():
        Path("set/d", link).symlink_to(target)
    cli("depth", "set/d", "-o", "out")
    assert files_in("out") == ["a.png", "more/c.png"]


def test_evaluate_names_each_truth_that_has_no_result(cli):
    make_frames(["out/a/depth.png", "set/a/gt.png", "set/b/gt.png", "set/a/depth.png"], ["set/b/color.png"])
    result = cli("evaluate", "out", "set", "--json", "--quiet")
    assert result.stderr == "set/b/gt.png: it has no result, and is not scored\n"
    assert json.loads(result.stdout)["without_result"] == ["set/b/gt.png"]


def test_bad_frames_are_reported_and_the_rest_go_on(cli):
    make_frames([f"d/{n}.png" for n in "abcde"], [f"c/{n}.png" for n in "abce"] + ["c/E.jpg"])
    Path("d/b.png").write_bytes(Path("d/b.png").read_bytes()[:100])
    result = cli("depth", "d", "--color", "c", "-o", "out", "--json", status=1)
    assert files_in("out") == ["a.png", "c.png"]
    report = json.loads(result.stdout)
    assert (report["done"], report["failed"]) == (2, 3)
    for line in "d/b.png: the file is cut short", "d/d.png: no file in c has its name", "d/e.png: both c/":
        assert line in result.stderr


def test_timestamps_too_far_apart_do_not_pair(cli):
    make_frames(["d/1305031102.10.png"], ["c/1305031102.15.png"])
    assert "within 0.02 s" in cli("depth", "d", "--color", "c", "-o", "out", status=1).stderr
    cli("depth", "d", "--color", "c", "-o", "out", "--max-time-gap", 0.06)


def test_a_second_run_does_only_what_is_missing(cli):
    make_frames([f"d/{n}.png" for n in "abc"])

    def frames_done(*flags):
        arguments = "depth", "d", "-o", "d/out", "--preview", "views", "--format", "tif", "--json"
        return json.loads(cli(*arguments, *flags).stdout)["done"]

    assert [frames_done(), frames_done()] == [3, 0]
    Path("views/b.png").unlink()
    assert [frames_done(), frames_done("--overwrite")] == [1, 3]
    assert files_in("d/out") == ["a.tif", "b.tif", "c.tif"]


@pytest.mark.parametrize("part", ["depth", "color"])
@pytest.mark.parametrize(("flags", "redone"), [((), 1), (("--temporal",), 2)])
def test_a_second_run_redoes_what_depends_on_a_changed_file(cli, part, flags, redone):
    make_frames([f"d/depth/{n}.png" for n in range(3)], [f"d/color/{n}.png" for n in range(3)])

    def frames_done():
        return json.loads(cli("depth", "d", "-o", "out", "--json", *flags).stdout)["done"]

    assert frames_done() == 3
    Path(f"d/{part}/1.png").touch()
    assert frames_done() == 0
    shutil.copy(f"d/{part}/0.png", f"d/{part}/1.png")
    assert [frames_done(), frames_done()] == [redone, 0]


def test_outputs_made_with_other_options_do_not_pass_as_done(cli, refusal):
    make_frames(["work/d/a.png", "work/d/b.png", "work/e/a.png"])
    Path("m.safetensors").write_bytes(mendfield.load_model("gated").to_bytes())
    run = "depth", "work/d", "-o", "work/out", "--model", "m.safetensors"
    cli(*run, "--noise", 5)
    assert "a.png: it was made with --noise 5, not --noise 9; give --overwrite" in refusal(*run, "--noise", 9)
    assert "without --kind disparity;" in refusal(*run, "--noise", 5, "--kind", "disparity")
    assert "with DEPTH ../d, not DEPTH ../e;" in refusal("depth", "work/e", *run[2:], "--noise", 5)

    # A redo that covered only some frames leaves the others stale.
    cli(*run, "--overwrite", "--shard", "0/2")
    assert "b.png: it was made with --noise 5;" in refusal(*run)
    cli(*run, "--overwrite")

    Path("work").rename("moved")
    same = "depth", Path("moved/d").resolve(), "-o", "moved/out/", *run[4:], "--kind", "depth", "--jobs", 1
    assert json.loads(cli(*same, "--json").stdout)["skipped"] == 2
    Path("m.safetensors").write_bytes(mendfield.load_model("joint").to_bytes())
    assert "with --model (a file with checksum" in refusal(*same)


def test_an_output_with_no_record_does_not_pass_as_done(cli, refusal):
    make_frames(["d/a.png", "out/a.png"])
    assert "a.png: it has no record of the options that made it; give --overwrite" in refusal(
        "depth", "d", "-o", "out"
    )
    cli("depth", "d", "-o", "out", "--overwrite")
    assert json.loads(cli("depth", "d", "-o", "out", "--json").stdout)["skipped"] == 1


@pytest.mark.parametrize("fault", ["damaged", "absent", "damaged and resumed in part"])
def test_a_video_that_lacked_a_frame_resumes_to_the_files_of_a_clean_run(cli, fault):
    make_frames([f"d/depth/{n}.png" for n in range(4)], [f"d/color/{n}.png" for n in range(4)], (48, 64))

    def run(folder, status=0):
        cli("depth", "d", "--temporal", "--format", "npy", "-o", folder, status=status)
        return [path.read_bytes() for path in sorted(Path(folder).rglob("*.npy"))]

    clean = run("clean")
    Path("d/depth/1.png").rename("kept.png")
    if fault != "absent":
        Path("d/depth/1.png").write_text("damaged")
    assert run("out", int(fault != "absent"))[1] != clean[2]
    Path("kept.png").replace("d/depth/1.png")
    if fault.endswith("part"):
        shutil.copy2("clean/depth/1.npy", "out/depth")
    assert run("out") == clean

    # A finished frame that can no longer be replayed would change those after it.
    Path("out/depth/3.npy").unlink()
    Path("d/depth/1.png").write_text("damaged")
    run("out", 1)


def test_every_note_is_shown_or_counted(cli):
    Path("d").mkdir()
    for index in range(8):
        exif = Image.Exif()
        exif[0x0112] = 2 + index % 3
        put(
            f"d/{index}/depth.png",
            scene.render(24, 32).depth[:: 1 + index % 2, :: 1 + index % 2] * (index < 7),
        )
        Image.fromarray(scene.render(24 + 12 * index, 32 + 16 * index).color).save(
            f"d/{index}/color.jpg", exif=exif
        )
    result = cli("depth", "d", "-o", "out", "--json")
    notes = {note for frame in json.loads(result.stdout)["frames"] for note in frame["assumptions"]}
    unshown = [note for note in notes if note not in result.stderr]
    assert len(notes) - len(unshown) > 5
    assert re.findall(r"(\d+) more notes", result.stderr) == [str(len(unshown))]


def test_a_name_cannot_steer_the_terminal(cli):
    name, shown = "\u00e9\x1b[2J\r\n\x9b\u202e.png", "\u00e9\\x1b[2J\\r\\n\\u009b\\u202e.png"
    make_frames([f"d/{name}"])
    assert shown in cli("evaluate", "d", "d/" + shutil.copy(f"d/{name}", "d/b.png")[2:]).stdout
    Path("d", name).write_text("damaged")
    result = cli("depth", "d", "-o", "out", "--json", status=1)
    assert f"d/{shown}: not a PNG" in result.stderr
    assert all(line.isprintable() for line in (result.stdout + result.stderr).split("\n"))
    assert f"d/{name}" in [frame["input"] for frame in json.loads(result.stdout)["frames"]]
    with pytest.raises(ValueError, match=re.escape(shown)):
        mendfield.read_depth(f"d/{name}")


def test_the_longest_name_is_written_and_resumed(cli):
    name = "\u00e9" * 125 + "a.png"
    make_frames([f"d/{name}"])
    assert [json.loads(cli("depth", "d", "-o", "out", "--json").stdout)["done"] for _ in range(2)] == [1, 0]
    assert files_in("out") == [name]


def test_two_runs_into_one_folder_both_finish(cli):
    make_sequence(12)
    with subprocess.Popen(["mendfield", "depth", "in", "-o", "out", "--quiet"]) as first:
        wait_for(lambda: any(Path("out").rglob("*.png*")))
        cli("depth", "in", "-o", "out")
    assert first.returncode == 0
    assert_whole_and_alike("out", 12)


@pytest.mark.parametrize("first", [0, 1])
def test_shards_cover_every_frame_once(cli, first):
    names = [f"{index}.png" for index in range(7)]
    make_frames([f"d/{name}" for name in names])
    for shard in range(first, first + 3):
        cli("depth", "d", "-o", f"out{shard}", "--shard", f"{shard}/3")
    assert sorted(path.name for path in Path().glob("out*/*")) == names


def test_an_input_is_never_overwritten(cli, refusal):
    make_frames(["d/a.png"], ["c/a.png"])
    before = Path("d/a.png").read_bytes(), Path("c/a.png").read_bytes()
    Path("link").symlink_to("d")
    assert "never overwritten" in refusal("depth", "d/a.png", "-o", "link/a.png")
    assert "never overwritten" in refusal("depth", "d/a.png", "--color", "c/a.png", "-o", "c")
    assert "another folder" in refusal("depth", "d", "-o", "link/")
    assert "another folder" in refusal("depth", "d", "--color", "c", "-o", "out", "--preview", "./c")
    assert "never overwritten" in refusal("evaluate", "d", "d/a.png", "--sheet", "d/a.png")
    assert (Path("d/a.png").read_bytes(), Path("c/a.png").read_bytes()) == before


def test_two_outputs_never_share_a_name(cli, refusal):
    make_frames(["d/a.png", "d/a.tif"])
    assert "another output" in refusal("depth", "d/a.png", "-o", "x.png", "--preview", "x.png")
    assert (
        "d/a.tif: cannot write out/a.npy"
        in cli("depth", "d", "-o", "out", "--format", "npy", status=1).stderr
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_whole_files_and_resumes(cli, stop):
    make_sequence(60)
    with subprocess.Popen(["mendfield", "depth", "in", "-o", "out", "--quiet"]) as process:
        wait_for(lambda: any(Path("out").rglob("*.png")))
        process.send_signal(stop)
    assert process.returncode == -stop
    done = len(list(Path("out").rglob("*.png")))
    assert done < 60
    assert_whole_and_alike("out", done)

    Path("out/depth/.9.png.0badf00d.mendfield-partial").write_bytes(b"\x89PNG")
    assert json.loads(cli("depth", "in", "-o", "out", "--json").stdout)["skipped"] == done
    assert files_in("out") == [name for name in files_in("in") if name.startswith("depth")]
    assert_whole_and_alike("out", 60)


def test_a_full_disk_leaves_the_old_files(refusal):
    make_frames(["d/depth.png"], ["d/color.png"], size=(60, 80))
    old = [Path("out.npy"), Path("m.safetensors")]
    for path in old:
        path.write_text("old")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))}
    assert "out.npy: cannot write" in refusal("depth", "d/depth.png", "-o", "out.npy", **full)
    training = "train", "field", "d", "--steps", 2, "--batch", 1, "-o", "m.safetensors"
    assert "m.safetensors: cannot write" in refusal(*training, **full)
    assert "cannot write" in refusal(
        *training, "--checkpoint", "c.safetensors", "--checkpoint-every", 1, **full
    )
    assert [path.read_text() for path in old] == ["old", "old"]


@pytest.mark.parametrize("kind", ["field", "gated"])
def test_killed_training_resumes_to_the_same_model(cli, kind):
    make_frames(["d/depth.png"], ["d/color.png"], size=(120, 160))
    training = ["train", kind, "d", "--steps", "40", "--batch", "2"]
    resumable = [
        *training,
        "-o",
        "resumed.safetensors",
        "--checkpoint",
        "c.safetensors",
        "--checkpoint-every",
        "1",
    ]
    with subprocess.Popen(["mendfield", *resumable]) as process:
        wait_for(Path("c.safetensors").exists)
        process.kill()
    assert not Path("resumed.safetensors").exists()
    assert mendfield.load_model("c.safetensors").kind == kind
    cli(*resumable)
    cli(*training, "-o", "straight.safetensors")
    assert Path("resumed.safetensors").read_bytes() == Path("straight.safetensors").read_bytes()


def test_dask_finishes_after_losing_a_worker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_sequence(60)
    Path("in/depth/7.png").unlink()
    Path("in/depth/7.png").write_text("damaged")
    cluster = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**cluster) as client, ThreadPoolExecutor(1) as pool:
        victim = next(iter(client.run(os.getpid).values()))
        run = pool.submit(dask_fill.fill_dataset, client, Path("in"), Path("out"))
        wait_for(lambda: run.done() or any(Path("out").rglob("*.png")))
        os.kill(victim, signal.SIGKILL)
        assert len(list(Path("out").rglob("*.png"))) < 59
        assert [path.name for path in run.result(timeout=120)] == ["7.png"]
    assert_whole_and_alike("out", 59)
