"""Inputs past the limits in the manual are refused as bad input, by a process that may take no more than 1 GiB."""

import json
import os
import resource
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import SANITIZED, fccd

DET = "70,260,250,0.3,-0.2,0.3,512,512"
READERS = {
    "site.toml": "emulate --config {} --out x.pcap",
    "bias.txt": "camera load --control 127.0.0.1:9 --bias {}",
    "x.det": "laue simulate --det {} --out scan",
    "x.xml": "laue peaks image.tif --det {} --out x.cor",
    "x.cor": f"laue index {{}} --det {DET} --phase Ge --out x.h5",
    "x.cif": "laue simulate --phase {} --out scan",
    "tiles.txt": "mosaic {} --out x.zarr",
    "points.csv": "warp image.tif --points {} --out x.zarr",
    "in.zarr/zarr.json": "volume render in.zarr --out x.png",
    "x.imm": "xpcs {} --beam-x 1 --beam-y 1 --distance 4 --energy 8 --out x.h5",
    "x.spe": "laue peaks {} --out x.dat",
    "x.pcap": "dark {} --geometry 960x2 --out x.h5",
}


def cap_memory():
    # A sanitizer reserves terabytes.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))


def refusal(name, content, size=None):
    tifffile.imwrite("image.tif", np.zeros((512, 512), np.uint16))
    Path("in.zarr").mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    if size:
        os.truncate(name, size)
    log = fccd(READERS[name].format(name), 2, preexec_fn=cap_memory).log
    assert name.split("/")[0] in log
    assert len(log) < 1000
    return log


@pytest.mark.parametrize("name", READERS)
def test_a_file_of_20_gigabytes(name):
    refusal(name, "1 2 3\n", size=20 * 2**30)


@pytest.mark.parametrize("name", ["site.toml", "bias.txt", "x.cor", "x.cif", "points.csv", "in.zarr/zarr.json"])
@pytest.mark.parametrize("unit", ["1\n", "1 ", "1"], ids=["lines", "fields", "digits"])
def test_a_file_of_nonsense_just_within_the_size(name, unit):
    refusal(name, unit * (63 * 2**20 // len(unit)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("site.toml", "frames = " + "[" * 10**5),
        ("site.toml", "a." * 10**5 + "b = 1"),
        ("x.xml", "<a>" * 10**6),
        ("x.xml", '<a b="/>">' * 10**6),
        ("x.xml", "<a><!-- </ -->" * 10**6),
        ("in.zarr/zarr.json", "[" * 10**6),
    ],
    ids=range(6),
)
def test_endless_nesting(name, content):
    refusal(name, content)


def test_an_image_that_claims_to_be_enormous():
    header = bytearray(4100)
    struct.pack_into("<ii", header, 0, 2, 0)
    struct.pack_into("<iii", header, 108, 60000, 60000, 2)
    refusal("x.imm", header, size=8 * 2**30)

    header = bytearray(4100)
    for form, offset, value in (("<H", 42, 65535), ("<H", 656, 65535), ("<h", 108, 3), ("<I", 1446, 1)):
        struct.pack_into(form, header, offset, value)
    refusal("x.spe", header, size=9 * 2**30)

    Path("in.zarr/0").mkdir()
    level = {"path": "0", "coordinateTransformations": [{"scale": [1, 1]}]}
    group = json.dumps(
        {"attributes": {"ome": {"multiscales": [{"axes": [{"type": "space"}] * 2, "datasets": [level]}]}}}
    )
    for shape, chunk in ((2**40, 64), (2**20, 2**20)):
        array = {"shape": [shape] * 2, "chunk_grid": {"configuration": {"chunk_shape": [chunk] * 2}}, "fill_value": 0}
        array |= {"data_type": "uint8", "chunk_key_encoding": {"name": "default"}, "codecs": []}
        Path("in.zarr/0/zarr.json").write_text(json.dumps(array))
        refusal("in.zarr/zarr.json", group)
