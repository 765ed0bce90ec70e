"""`mendfield.coco`, with pycocotools as the judge of what a file says."""

import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

import mendfield
from mendfield.coco import refine_annotation
from mendfield.coco.__main__ import main
from mendfield.coco._segmentations import Patch, patch_of, segmentation_of

HEIGHT, WIDTH = 120, 160
FORMS = {"polygons": [], "listed": {"counts": []}, "packed": {"counts": ""}}

# From pycocotools' own decoder.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def mask_of(segmentation, height=HEIGHT, width=WIDTH):
    reader = COCO()
    reader.imgs = {0: {"height": height, "width": width}}
    return reader.annToMask({"image_id": 0, "segmentation": segmentation}) != 0


def encoded(mask, form):
    like = FORMS[form] and {**FORMS[form], "size": list(mask.shape)}
    return segmentation_of(Patch(0, 0, mask).trimmed(), like, *mask.shape)


def flower(x, y):
    offset = x - 80 + 1j * (y - 60)
    return abs(offset) < 34 + 6 * np.cos(5 * np.angle(offset))


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


Y, X = np.indices((HEIGHT, WIDTH))
TRUTH, ROUGH = flower(X, Y), flower(X // 8 * 8 + 5, Y // 8 * 8 + 2)
PHOTO = np.where(TRUTH[..., None], (200, 90, 60), (150, 165, 175)).astype(np.uint8)


@pytest.fixture
def content(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("images").mkdir()
    mendfield.write_image("images/blüte.png", PHOTO)
    fields = {"image_id": 7, "area": 1.5, "bbox": [1, 2, 3, 4], "keypoints": [1, 2.25, 2], "note": "花"}
    annotations = [{"id": i, "segmentation": encoded(ROUGH, form), **fields} for i, form in enumerate(FORMS)]
    return {
        "info": {"big": 2**70},
        "images": [{"id": 7, "file_name": "blüte.png", "height": HEIGHT, "width": WIDTH}],
        "annotations": annotations,
        "categories": [],
    }


@pytest.fixture
def run(content, capsys):
    def command(*words, status=0, output="out.json", encoding="utf-8"):
        Path("in.json").write_text(json.dumps(content, ensure_ascii=False), encoding)
        before = Path("in.json").read_bytes()
        assert main(["in.json", "images", "-o", output, *words]) == status
        assert Path("in.json").read_bytes() == before
        return capsys.readouterr().err

    return command


def written():
    return json.loads(Path("out.json").read_text())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_holds_any_mask_exactly(form):
    rng = np.random.default_rng(0)
    for share in np.repeat([0.05, 0.5, 0.7, 0.9, 1], 8):
        mask = np.zeros((19, 23), bool)
        part = mask[rng.choice([0, 4]) :, rng.choice([0, 3]) : rng.choice([20, 23])]
        part[...] = rng.random(part.shape) < share
        segmentation = encoded(mask, form)
        assert np.array_equal(mask_of(segmentation, *mask.shape), mask)
        assert np.array_equal(patch_of(segmentation, *mask.shape).pixels, Patch(0, 0, mask).trimmed().pixels)
        if form == "packed":
            assert segmentation["counts"] == coco_mask.encode(np.asfortranarray(mask))["counts"].decode()


def test_polygons_are_filled_as_pycocotools_fills_them():
    rng = np.random.default_rng(0)
    for _ in range(50):
        polygons = (
            (rng.uniform(-10, (WIDTH, HEIGHT)) + rng.uniform(-30, 30, (2, 5, 2))).reshape(2, -1).tolist()
        )
        patch, whole = patch_of(polygons, HEIGHT, WIDTH), Patch(0, 0, mask_of(polygons)).trimmed()
        assert patch[:2] == whole[:2]
        assert np.array_equal(patch.pixels, whole.pixels)


def test_masks_get_better_and_all_else_is_kept(content):
    Path("in.json").write_text(json.dumps(content))
    subprocess.run(
        [sys.executable, "-m", "mendfield.coco", "in.json", "images", "-o", "out.json"], check=True
    )
    result = written()
    for before, after in zip(content["annotations"], result["annotations"], strict=True):
        mask = mask_of(after["segmentation"])
        assert 1 - iou(mask, TRUTH) < 0.5 * (1 - iou(ROUGH, TRUTH))
        assert after["area"] == mask.sum()
        assert after["bbox"] == coco_mask.toBbox(coco_mask.encode(np.asfortranarray(mask))).tolist()
        after.update({key: before[key] for key in ("area", "bbox")})
    polygons, listed, packed = (annotation["segmentation"] for annotation in result["annotations"])
    assert (type(polygons), type(listed["counts"]), type(packed["counts"])) == (list, list, str)
    for annotation in content["annotations"] + result["annotations"]:
        annotation["segmentation"] = None
    assert json.dumps(result) == json.dumps(content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(run, encoding):
    assert "3 of 3 annotations changed" in run(encoding=encoding)
    assert written()["annotations"][0]["note"] == "花"


def test_annotations_without_a_mask_are_kept(run, content):
    shapes = [[], None, [[]], [[5, 5, 9, 9]], [[5, 5, 9, 9, 7, 7]], encoded(TRUTH & False, "packed")]
    kept = [{"id": 10 + i, "image_id": 7, "segmentation": shape} for i, shape in enumerate(shapes)]
    content["annotations"] += [*kept, {"id": 20, "image_id": 8, "bbox": [0, 0, 1, 1]}]
    run()
    assert written()["annotations"][3:] == content["annotations"][3:]


def test_a_mask_never_vanishes():
    for side in 1, 2, 3, 6:
        speck = np.zeros((HEIGHT, WIDTH), bool)
        speck[5 : 5 + side, 5 : 5 + side] = True
        refined = refine_annotation({"segmentation": encoded(speck, "polygons")}, PHOTO)
        assert iou(mask_of(refined["segmentation"]), speck) >= 0.5
        assert list(refined) == ["segmentation"]


@pytest.mark.parametrize(
    ("segmentation", "cause"),
    [
        ([1, 1, 9, 1, 9, 9], "lists of x and y"),
        ([[1, 1, 9, 1, 9, 1e9]], "far outside"),
        ([[1, 1, 9, 1, 9, None]], "far outside"),
        ({"size": [WIDTH, HEIGHT], "counts": [HEIGHT * WIDTH]}, "its size is [160, 120]"),
        ({"size": [HEIGHT, WIDTH], "counts": [5, 5]}, "add up to 10"),
        ({"size": [HEIGHT, WIDTH], "counts": encoded(np.ones((200, 200), bool), "packed")["counts"]}, "RLE"),
        ({"size": [HEIGHT, WIDTH]}, "a list or a string"),
        ({"size": [HEIGHT, WIDTH], "counts": "52a"}, "packed numbers"),
        ("mask.png", "neither polygons nor runs"),
    ],
)
def test_a_bad_annotation_is_named_and_kept(run, content, segmentation, cause):
    content["annotations"][0]["segmentation"] = segmentation
    (line, *_) = run(status=1).splitlines()
    assert "annotation 0" in line
    assert cause in line
    same = [a == b for a, b in zip(written()["annotations"], content["annotations"], strict=True)]
    assert same == [True, False, False]


def test_a_bad_photo_keeps_its_annotations(run, content):
    (image,) = content["images"]
    content["images"] += [{**image, "id": 8, "file_name": "gone.png"}, {**image, "id": 9, "width": 80}]
    content["annotations"] += [{**content["annotations"][0], "image_id": i} for i in (8, 9, 10)]
    errors = run(status=1)
    assert all(cause in errors for cause in ("gone.png", "not 80x120", "lists 0 images", "3 of 4 images"))
    assert written()["annotations"][3:] == content["annotations"][3:]


def test_a_photo_with_an_orientation_is_turned_to_fit(run):
    run()
    plain, tags = written(), Image.Exif()
    tags[274] = 6
    for pixels in PHOTO, np.rot90(PHOTO):
        Image.fromarray(pixels).save("images/blüte.png", exif=tags)
        run()
        assert written() == plain


def test_inputs_are_never_overwritten(run, content):
    Path("link.json").symlink_to("in.json")
    assert "never overwritten" in run(output="in.json", status=1)
    assert "never overwritten" in run(output="link.json", status=1)
    assert "ends in .json" in run(output="images/blüte.png", status=1)
    del content["images"]
    assert 'a list of "images"' in run(status=1)


def test_memory_follows_the_mask_and_not_the_photo():
    photo = np.broadcast_to(np.uint8(128), (6000, 8000, 3))
    tracemalloc.start()
    refine_annotation({"segmentation": [[7000, 5000, 7040, 5000, 7040, 5030]]}, photo)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6
