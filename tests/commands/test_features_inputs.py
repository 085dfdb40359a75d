"""What fccd features reads, what it skips, and how it goes on after an interruption."""

import os
import signal
import struct
import tarfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from features_file import Features, codes, grey, histogram
from harness import STRIP, Background, Run, fccd, wait_until
from PIL import Image
from skimage import data

COLOUR = data.immunohistochemistry()[:61, :83]


@pytest.fixture
def album():
    """Leaves images of every kind in in/, and gives the histogram of each in the order of their names."""
    Path("in/sub").mkdir(parents=True)
    deep = COLOUR.astype(np.uint16) * 251
    picture = Image.fromarray(COLOUR)
    for name, image, options in [
        ("1.png", picture, {}),
        ("2.png", picture.convert("LA"), {}),
        ("3.PNG", picture.convert("RGBA"), {}),
        ("4.png", picture.quantize(16), {}),
        ("5.png", Image.fromarray(deep[..., 0]), {}),
        ("6.png", picture.convert("1"), {}),
        ("7 é.jpg", picture, {}),
        ("8.jpeg", picture.convert("L"), {"progressive": True}),
        ("9.jpg", picture, {"format": "PNG"}),
        ("10.tif", picture, {"compression": "tiff_lzw"}),
    ]:
        image.save(f"in/{name}", **options)
    expected = {}
    for path in sorted(Path("in").glob("*.*"), key=lambda path: int(path.stem.split()[0])):
        image = Image.open(path)
        expected[str(path)] = histogram(image.convert("RGB") if image.mode in "P1" else image)
    tifffile.imwrite("in/sub/a.tiff", np.moveaxis(deep, 2, 0), photometric="rgb", tile=(32, 32), byteorder=">")
    Path("in/notes.txt").write_text("not an image")
    Path("in/._1.png").write_text("macOS leaves these")
    return expected | {"in/sub/a.tiff": histogram(deep)}


def test_folders_archives_and_lists_give_the_same_on_any_ranks(album):
    assert fccd("features in --out f.h5").summary["images"] == len(album)
    result = Features()
    assert list(result.files) == list(album)
    assert np.array_equal(result["lbp/histogram"], list(album.values()))
    assert result["shape"].tolist() == [[61, 83]] * len(album)
    fccd("features in --ranks 3 --out ranks.h5")
    result.assert_same(Features("ranks.h5"))

    with tarfile.open("in.tar.gz", "w:gz") as archive:
        for name in ("in/notes.txt", *album):
            archive.add(name)
    Path("lists").mkdir()
    lines = "".join(f'"../{name}" \r\n\r\n' for name in album)
    Path("lists/all.txt").write_text(f"\ufeff# a title\r\n{lines}../in.tar.gz")
    fccd("features lists/all.txt in.tar.gz --ranks 2 --out more.h5")
    more = Features("more.h5")
    assert np.array_equal(more["lbp/histogram"], list(album.values()) * 3)
    assert more.files[-1] == "in.tar.gz/in/sub/a.tiff"
    assert "red squares" not in fccd("features cluster more.h5 --out sorted").log


def test_every_png_filter_decodes_as_in_pillow():
    random = np.random.default_rng(1)
    for channels, colour_type in enumerate((0, 4, 2, 6), 1):
        rows = random.integers(0, 256, (200, 1 + 37 * channels), np.uint8)
        rows[100:] //= 100  # small steps, for the ties of Paeth's filter
        rows[:, 0] = random.choice([0, 1, 2, 3, 4, 4, 4], 200)
        packed = zlib.compress(rows.tobytes())
        header = struct.pack(">IIB4B", 37, 200, 8, colour_type, 0, 0, 0)
        chunks = (b"IHDR" + header, b"IDAT" + packed[:99], b"IDAT" + packed[99:], b"IEND")
        framed = (struct.pack(f">I{len(chunk)}sI", len(chunk) - 4, chunk, zlib.crc32(chunk)) for chunk in chunks)
        Path(f"{channels}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    fccd("features . --lbp-method default --lbp-map --out f.h5")
    expected = [codes(grey(Image.open(name)), method="default") for name in Features().files]
    assert np.array_equal(Features()["lbp/map"].reshape(4, 200, 37), expected)


def test_what_is_unreadable_is_listed_and_skipped(album):
    for name in ("1.png", "7 é.jpg", "10.tif"):
        whole = Path("in", name).read_bytes()
        Path("in", f"cut {name}").write_bytes(whole[: len(whole) * 2 // 3])
    Path("in/empty.png").touch()
    Path("in/gone.png").symlink_to("nowhere")
    os.mkfifo("in/pipe.png")
    tifffile.imwrite("in/stack.tif", np.zeros((5, 8, 8), np.uint8))
    Image.fromarray(COLOUR).convert("CMYK").save("in/cmyk.tif")
    with tarfile.open("cut.tar", "w") as archive:
        archive.add("in/1.png")
        archive.add("in/3.PNG")
    os.truncate("cut.tar", Path("in/1.png").stat().st_size + 6000)

    done = fccd("features in cut.tar --out f.h5", 3)
    assert (done.summary["images"], done.summary["images_skipped"]) == (len(album) + 1, 9)
    assert np.array_equal(Features()["lbp/histogram"], [*album.values(), album["in/1.png"]])
    causes = {"in/cut 1.png": "cut short", "in/cut 7 é.jpg": "Premature end", "in/cut 10.tif": "damaged"}
    causes |= {"in/empty.png": "empty", "in/gone.png": "No such file", "in/pipe.png": "not a file"}
    causes |= {"in/stack.tif": "5 pages", "in/cmyk.tif": "neither grey nor RGB", "cut.tar": "cut short"}
    for name, cause in causes.items():
        assert cause in Features().skipped[name]
        assert name in done.log


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--out f.h5", "INPUT is required"),
        ("none --out f.h5", "none: No such file"),
        (". --out f.h5", "there is no TIFF, PNG or JPEG"),
        (". --resize 0x5 --out f.h5", "COLUMNSxROWS"),
        (". --window 5,1 --out f.h5", "LOW,HIGH"),
        (". --lbp-method ror --lbp-points 24 --out f.h5", "at most 16 points"),
        (".", "needs --out"),
    ],
)
def test_bad_usage_leaves_nothing(words, cause):
    assert cause in fccd(f"features {words}", 2).log
    assert not list(Path().iterdir())


@pytest.mark.parametrize("size", [(40, 17), (100, 130)])
def test_resizing_is_pillows_bilinear(size):
    values = np.random.default_rng(1).random((61, 83), np.float32)
    tifffile.imwrite("0.tif", values)
    Image.fromarray(COLOUR).save("1.png")
    fccd(f"features . --resize {size[0]}x{size[1]} --out f.h5")
    smooth, colour = (np.array(Image.fromarray(np.float32(a)).resize(size, 2)) for a in (values, grey(COLOUR)))
    assert np.allclose(Features()["lbp/histogram"], [histogram(smooth), histogram(np.round(colour))], atol=0.004)
    assert Features()["shape"].tolist() == [[size[1], size[0]]] * 2


@pytest.mark.usefixtures("lit")
def test_each_frame_of_a_run_and_each_page_of_a_stack_is_an_image():
    fccd(f"replay lit.pcap {STRIP} --out run.h5")
    frames = Run("run.h5").images()
    tifffile.imwrite("stack.tif", frames)
    fccd("features run.h5 stack.tif --ranks 2 --out f.h5")
    assert Features()["frame"].tolist() == list(range(12)) * 2
    assert np.array_equal(Features()["lbp/histogram"], [histogram(frame) for frame in frames] * 2)
    matches = fccd("features search f.h5 run.h5 --frame 7 --top 2 --out found.png").summary["matches"]
    assert matches == [{"file": name, "frame": 7, "distance": 0} for name in ("run.h5", "stack.tif")]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_job_resumes(album, ending):
    # The list is a pipe, so that the job cannot end before it is interrupted.
    os.mkfifo("list.txt")
    job = Background("features list.txt --out f.h5")
    lines = 0
    with open("list.txt", "wb", buffering=0) as pipe:

        def feed():
            nonlocal lines
            lines += 1
            pipe.write(b"in\n")
            return Path("f.h5").exists()

        wait_until(feed)
        job.process.send_signal(ending)
        if ending == signal.SIGINT:
            with pytest.raises(BrokenPipeError):
                wait_until(lambda: not feed())
    job.finish(3 if ending == signal.SIGINT else -ending)
    before = Features(swmr=True)
    assert not before["complete"]

    Path("list.txt").unlink()
    Path("list.txt").write_text("in\n" * (lines + 3))
    assert "exists already" in fccd("features list.txt --out f.h5", 2).log
    assert "lbp_radius = '1', not '2'" in fccd("features list.txt --lbp-radius 2 --resume --out f.h5", 2).log
    summary = fccd("features list.txt --resume --ranks 2 --out f.h5").summary
    assert summary["images_resumed"] == len(before.files) > 0
    assert list(Features().files) == list(album) * (lines + 3)
    assert np.array_equal(Features()["lbp/histogram"], list(album.values()) * (lines + 3))
    assert Features()["complete"]
