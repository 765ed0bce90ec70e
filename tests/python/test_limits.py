"""Past a limit the refusal comes before the allocation, so it works under a cap on memory and CPU time."""

import io
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from PIL import Image

import mendfield

SIDE = 30000


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


def tiny(kind):
    file = io.BytesIO()
    Image.new("L", (77, 77)).save(file, kind)
    return file.getvalue()


def png_start():
    header = b"IHDR" + struct.pack(">II", SIDE, SIDE) + tiny("png")[24:29]
    return tiny("png")[:12] + header + struct.pack(">I", zlib.crc32(header)) + tiny("png")[33:]


def exr_start():
    OpenEXR.File({}, {"Y": np.zeros((77, 77), "f4")}).write("tiny.exr")
    return (
        Path("tiny.exr")
        .read_bytes()
        .replace(struct.pack("<ii", 76, 76), struct.pack("<ii", SIDE - 1, SIDE - 1))
    )


def npy_start():
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "|u1", "fortran_order": False, "shape": (SIDE, SIDE)}
    )
    return file.getvalue()


STARTS = {
    "png": png_start,
    "jpg": lambda: tiny("jpeg").replace(struct.pack(">HH", 77, 77), struct.pack(">HH", SIDE, SIDE)),
    "tif": lambda: tiny("tiff").replace(struct.pack("<II", 1, 77), struct.pack("<II", 1, SIDE)),
    "exr": exr_start,
    "npy": npy_start,
    "pfm": lambda: f"Pf {SIDE} {SIDE} -1\n".encode(),
    "pgm": lambda: f"P5 {SIDE} {SIDE} 255\n".encode(),
}


def write_sparse(name, start, size):
    with open(name, "wb") as file:
        file.write(start)
        file.truncate(size)


@pytest.mark.parametrize("extension", STARTS)
def test_too_many_pixels(refusal, extension):
    write_sparse(f"huge.{extension}", STARTS[extension](), 4 * SIDE**2 + 1000)
    line = refusal("depth", f"huge.{extension}", "-o", "out.npy", preexec_fn=cap)
    assert f"huge.{extension}: the image is 30000x30000 pixels, and the limit is 67108864" in line


def test_a_header_that_promises_more_than_the_file_holds(refusal):
    Path("short.pfm").write_bytes(b"PF 8000 8000 -1\n1234")
    assert "cut short" in refusal("depth", "short.pfm", "-o", "out.npy", preexec_fn=cap)


def test_too_large_a_model(refusal):
    write_sparse("huge.safetensors", mendfield.load_model("grey").to_bytes(), 2**30 + 1)
    assert "the limit is 1073741824" in refusal("inspect", "huge.safetensors", preexec_fn=cap)


def test_too_large_a_sample(refusal):
    assert "the limit is" in refusal(
        "sample", "grey", "--size", f"{SIDE}x{SIDE}", "-o", "a.png", preexec_fn=cap
    )


def test_running_out_of_memory_is_one_line(refusal):
    write_sparse("large.pfm", b"PF 8000 8000 -1\n", 12 * 8000**2 + 16)
    assert "large.pfm: out of memory" in refusal("depth", "large.pfm", "-o", "out.npy", preexec_fn=cap)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_too_large_an_array(dtype):
    with pytest.raises(ValueError, match="the limit is 67108864 pixels"):
        mendfield.complete_depth(np.broadcast_to(np.ones(1, dtype), (3_000_000, 3_000_000)))
