"""Fuzzes each parser, starting from small valid files. What it has learnt stays in the build folder.

usage: fuzz.py BUILD_FOLDER [SECONDS_EACH [PARSER...]]
"""

import io
import json
import os
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tifffile

sys.path.insert(0, str(Path(__file__).parents[1] / "commands"))
import captures
import cin
from laue_reference import DIAMOND, cif


def packets():
    frames = [list(frame) for frame in cin.packets(np.zeros((3, 4, 960), np.uint16), first_number=65534)]
    cut = [[datagram[:24] for datagram in frame] * 5 for frame in frames]
    yield captures.pcap(captures.records(frames))
    yield captures.pcap(captures.records(cut * 2, vlans=[0x8100], mtu=44))
    yield captures.pcapng(captures.records(frames[:1], captures.COOKED2, mtu=1500), captures.COOKED2)


def camera():
    yield "# bias\n" + "".join(
        f"8200 {2 * line:04x}\n8201 {line % 4 << 14 | 0xABC:04x}\n8001 0102\n" for line in range(20)
    )
    yield "8200 0000\n8201 1234\n8001 0103 # timing\n"
    yield "821D A000\n821E 0048\n821F 00C7\n8001 0105\n"


def imm():
    for compression, pixels, body in ((6, 2, struct.pack("<2I2H", 1, 5, 7, 9)), (0, 6, bytes(range(12)))):
        header = bytearray(1024)
        struct.pack_into("<ii", header, 0, 2, compression)
        struct.pack_into("<iii", header, 108, 2, 3, 2)
        struct.pack_into("<Iii", header, 152, pixels, 1, 0)
        yield bytes(header + body) * 2


def spe():
    header = bytearray(4100)
    for form, offset, value in (
        ("<H", 42, 4),
        ("<H", 656, 3),
        ("<h", 108, 3),
        ("<I", 1446, 2),
        ("<I", 2996, 0x1234567),
    ):
        struct.pack_into(form, header, offset, value)
    yield bytes(header) + bytes(48)
    struct.pack_into("<f", header, 1992, 3)
    struct.pack_into("<Q", header, 678, 4148)
    region = '<DataBlock type="Region" width="2" height="3" stride="12"/>'
    frame = f'<DataBlock pixelFormat="MonochromeUnsigned16" count="2" stride="24">{region * 2}</DataBlock>'
    yield bytes(header) + bytes(48) + f"<SpeFormat><DataFormat>{frame}</DataFormat></SpeFormat>".encode()


def lauetools():
    names = {"dd": 70, "xcen": 260, "ycen": 250, "xbet": 0.3, "xgam": -0.2, "pixelsize": 0.3, "CCDLabel": "sCMOS"}
    trailer = "# Calibration parameters\n" + "".join(f"# {name} : {value}\n" for name, value in names.items())
    yield "2theta chi X Y I\n78.2 1.6 102.5 129.25 7000\n64.3 -20.8 330 140 5000\n" + trailer
    yield "peak_X peak_Y peak_Itot peak_Isub peak_fwaxmaj peak_fwaxmin\n10.5 20 300 200 1.5 1.2\n"
    yield "#spot_index Intensity h k l 2theta Chi Xexp Yexp\n0 100 0 0 4 78 1 10 20\n" + trailer
    yield "70, 260, 250, 0.3, -0.2, 0.3, 512, 512\nSample-Detector distance\n"
    yield "number,x,y\n0,1,2.25\n1,3,2.25\n2,1,4\n"
    yield (
        '<geoN><Detectors><Detector N="0"><Npixels>512 512</Npixels><size unit="mm">153.6 153.6</size>'
        '<R unit="radian">-1.2 -1.21 -1.22</R><P unit="mm">2.5 3.5 70.5</P><ID>a</ID></Detector></Detectors></geoN>'
    )


def crystals():
    yield cif((5.6575, 5.6575, 5.6575, 90, 90, 90), "F d -3 m", DIAMOND.replace("X", "Ge"))
    yield cif((3.2, 3.2, 5.2, 90, 90, 120), "P 63 m c", "loop_\n_symmetry_equiv_pos_as_xyz\nx,y,z\n'-x,-y,z+1/2'\n")


def tiles():
    yield "# tiles\ndim = 2\nmultiseries = true\n0.tif; 1; (0.0, 0.0)\n1.tif; 2; (217.5, 1.0E-4)\n"
    yield "dim = 3\n0.tif; ; (0, 0, -3)\n"
    yield "first,second,dx,dy\n0.tif,1.tif,200.5,3.25\n"


def landmarks():
    yield '"Pt-0","true","47.5","104.0","51.1","195.3"\n"Pt-1","false","1","Infinity","2","3"\n'
    yield "name;active;x;y;z;x;y;z\np;true;1,5;2;3;4;5;6\n"


def png():
    random = np.random.default_rng(1)
    for channels, colour_type in enumerate((0, 4, 2, 6), 1):
        rows = random.integers(0, 256, (18, 1 + 5 * channels), np.uint8)
        rows[:, 0] %= 5
        yield bytes([5, 18, colour_type]) + rows.tobytes()


def tiff():
    stack = np.arange(2 * 2 * 16 * 16, dtype=np.uint16).reshape(2, 2, 16, 16)
    for options in (
        {"imagej": True},
        {"ome": True, "tile": (16, 16), "compression": "zlib", "predictor": True},
        {"bigtiff": True},
    ):
        file = io.BytesIO()
        tifffile.imwrite(file, stack, photometric="minisblack", metadata={"axes": "ZCYX"}, **options)
        yield file.getvalue()


def zarr():
    scale = [{"type": "scale", "scale": [2, 1, 1]}]
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    pyramid = {"multiscales": [{"axes": axes, "datasets": [{"path": "0", "coordinateTransformations": scale}] * 2}]}
    tile = {"file": "a", "x": 0, "y": 0, "columns": 2, "rows": 2, "measured": True}
    notes = {"fccd": {"notes": json.dumps({"version": 1, "tiles": [tile], "seams": [{"first": 0, "second": 0}]})}}
    array = {"shape": [3, 4, 5], "fill_value": 7}
    old = {"chunks": [2, 2, 2], "dtype": "<u2", "order": "C", "compressor": {"id": "zlib"}}
    new = {
        "data_type": "float32",
        "chunk_grid": {"configuration": {"chunk_shape": [2, 2, 1]}},
        "chunk_key_encoding": {"name": "default"},
        "codecs": [{"name": "bytes"}],
    }
    yield f"{json.dumps(pyramid | notes)}\f{json.dumps(array | old)}\f".encode() + zlib.compress(bytes(16))
    yield f"{json.dumps({'node_type': 'group', 'attributes': {'ome': pyramid}})}\f{json.dumps(array | new)}\f{'a' * 16}"


SEEDS = {make.__name__: make for make in (packets, camera, imm, spe, lauetools, tiles, landmarks, png, tiff, zarr)}
SEEDS["cif"] = crystals


def fuzz(build, seconds, name):
    corpus = build / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]()):
        (corpus / f"seed{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-malloc_limit_mb=1024", "-detect_leaks=0"]
    environment = os.environ | {"FCCD_PARSER": name, "TMPDIR": "/dev/shm"}
    with (build / f"{name}.log").open("w+", errors="replace") as log:
        command = [build / "bin/fccd_fuzzer", corpus, *limits, f"-artifact_prefix={build}/{name}-"]
        status = subprocess.call(command, stderr=log, env=environment)
        log.seek(0)
        print(f"{name}: {log.read().splitlines()[-1] if status == 0 else f'a finding, see {log.name}'}", flush=True)
    return status


if __name__ == "__main__":
    build, seconds, *names = Path(sys.argv[1]), *(sys.argv[2:] or ["180"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        sys.exit(any(list(pool.map(lambda name: fuzz(build, seconds, name), names or SEEDS))))
