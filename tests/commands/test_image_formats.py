"""The image store against zarr-python, ome-zarr-py and tifffile, in both directions."""

import shutil
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import tifffile
import zarr
from images import copy, noise, pixels
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, ZstdCodec

STACK = noise((2, 3, 4, 70, 101))
VOXEL_UM = [2.0, 0.5, 0.25]
NAMES = ["DAPI", "GFP <&>", "µ"]
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]


def write_stack(name="in.ome.tif"):
    sizes = {f"PhysicalSize{axis}": size for axis, size in zip("ZYX", VOXEL_UM, strict=True)}
    metadata = {"axes": "TCZYX", "Channel": {"Name": NAMES}, **sizes}
    tifffile.imwrite(name, STACK, photometric="minisblack", metadata=metadata)
    return name


def pyramid(image, chunk):
    levels = [image]
    while max(levels[-1].shape[-2:]) > chunk:
        *planes, rows, columns = levels[-1].shape
        padding = [(0, 0)] * len(planes) + [(0, rows % 2), (0, columns % 2)]
        even = np.pad(levels[-1].astype(float), padding, constant_values=np.nan)
        squares = even.reshape(*planes, (rows + 1) // 2, 2, (columns + 1) // 2, 2)
        levels.append(np.rint(np.nanmean(squares, axis=(-3, -1))).astype(image.dtype))
    return levels


def ome_pixels(name):
    return tifffile.xml2dict(tifffile.tiffcomment(name))["OME"]["Image"]["Pixels"]


def voxel_um(name):
    return [ome_pixels(name).get(f"PhysicalSize{axis}") for axis in "ZYX"]


def assert_reads(source, expected):
    copy(source, words="--chunk 48")
    np.testing.assert_array_equal(pixels("copy.ome.tif"), expected, strict=True)


def write_zarr(image, version, name="in.zarr", **options):
    kinds = {"t": "time", "c": "channel"}
    letters = "tczyx"[-image.ndim :]
    axes = [
        {"name": a, "type": kinds[a]} if a in kinds else {"name": a, "type": "space", "unit": "nanometer"}
        for a in letters
    ]
    scale = [{"type": "scale", "scale": [1, 1, 2000, 500, 250][-image.ndim :]}]
    entry = {"axes": axes, "datasets": [{"path": "s0", "coordinateTransformations": scale}]}
    group = zarr.open_group(name, mode="w", zarr_format=version)
    ome = {"multiscales": [{**entry, "version": "0.4"}]}
    group.attrs.update(ome if version == 2 else {"ome": {"version": "0.5", "multiscales": [entry]}})
    group.create_array("s0", data=image, **{"chunks": (1, 2, 3, 32, 40)[-image.ndim :], **options})
    return name


@pytest.mark.parametrize("compression", ["fast", "none"])
@pytest.mark.parametrize("version", ["0.4", "0.5"])
def test_ome_zarr_py_reads_every_level_pixel_and_scale(version, compression):
    copy(write_stack(), "out.ome.zarr", f"--chunk 32 --zarr-version {version} --compression {compression}")
    location = parse_url("out.ome.zarr")
    assert location.version == version
    (node,) = Reader(location)()
    expected = pyramid(STACK, 32)
    assert len(node.data) == len(expected) == 3
    assert [axis["name"] for axis in node.metadata["axes"]] == list("tczyx")
    assert [axis["unit"] for axis in node.metadata["axes"][2:]] == ["micrometer"] * 3
    assert node.metadata["channel_names"] == NAMES
    group = zarr.open_group("out.ome.zarr", mode="r")
    assert group.metadata.zarr_format == {"0.4": 2, "0.5": 3}[version]
    for level, image in enumerate(expected):
        np.testing.assert_array_equal(node.data[level].compute(), image, strict=True)
        np.testing.assert_array_equal(group[str(level)][...], image, strict=True)
        scale, shift = node.metadata["coordinateTransformations"][level]
        assert scale["scale"] == [1, 1, 2, 0.5 * 2**level, 0.25 * 2**level]
        assert shift["translation"] == [0, 0, 0, 0.5 * (2**level - 1) / 2, 0.25 * (2**level - 1) / 2]


@pytest.mark.parametrize("words", ["--compression fast --ranks 3", "--compression none"])
def test_tifffile_reads_every_level_pixel_and_scale(words):
    copy(write_stack(), "out.ome.tif", f"--chunk 32 {words}")
    with tifffile.TiffFile("out.ome.tif") as file:
        (series,) = file.series
        assert (series.kind, series.axes, file.is_bigtiff) == ("ome", "TCZYX", True)
        for level, image in zip(series.levels, pyramid(STACK, 32), strict=True):
            np.testing.assert_array_equal(level.asarray(), image, strict=True)
    assert voxel_um("out.ome.tif") == VOXEL_UM
    assert [channel["Name"] for channel in ome_pixels("out.ome.tif")["Channel"]] == NAMES


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_keeps_every_bit(dtype):
    image = noise((50, 67), np.dtype(dtype))
    if image.dtype.kind == "f":
        image[3, 4:7] = np.nan, np.inf, -np.inf
    tifffile.imwrite("in.tif", image)
    copy("in.tif", "out.ome.zarr", "--chunk 32")
    np.testing.assert_array_equal(pixels("out.ome.zarr"), image, strict=True)
    if image.dtype.kind in "ui" and image.itemsize == 8:
        assert "OME-TIFF has no 64-bit integers" in copy("out.ome.zarr", status=2).log
    else:
        assert_reads("out.ome.zarr", image)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rowsperstrip": 7, "byteorder": ">"},
        {"rowsperstrip": 1, "compression": "zlib", "predictor": True, "byteorder": ">"},
        {"tile": (32, 48), "bigtiff": True},
        {"tile": (32, 48), "compression": "zlib", "predictor": True},
        {"tile": (128, 128), "compression": "zlib", "byteorder": ">"},
    ],
    ids=str,
)
def test_reads_strips_and_tiles(options):
    tifffile.imwrite("in.tif", STACK[0, 0], photometric="minisblack", metadata=None, **options)
    assert_reads("in.tif", STACK[0, 0])


@pytest.mark.parametrize("name", ["in.tif", "in.ome.tif"])
@pytest.mark.parametrize("tile", [None, (32, 32)])
@pytest.mark.parametrize("planar", [False, True])
def test_reads_colours_as_channels(name, tile, planar):
    image = noise((3, 70, 101), np.uint8)
    stored, config = (image, "separate") if planar else (np.moveaxis(image, 0, -1), "contig")
    tifffile.imwrite(name, stored, photometric="rgb", planarconfig=config, tile=tile)
    assert_reads(name, image)


@pytest.mark.parametrize("one_header", [False, True], ids=["pages", "as over 4 GiB"])
def test_reads_imagej_hyperstacks(one_header):
    metadata = {"axes": "TZCYX", "unit": "micron", "spacing": 2.0}
    options = {"imagej": True, "byteorder": ">", "resolution": (4, 2), "truncate": one_header}
    tifffile.imwrite("in.tif", STACK.swapaxes(1, 2), metadata=metadata, **options)
    assert_reads("in.tif", STACK)
    assert voxel_um("copy.ome.tif") == VOXEL_UM


@pytest.mark.parametrize("order", ["TCZ", "TZC", "CTZ", "CZT", "ZTC", "ZCT"])
def test_reads_each_dimension_order(order):
    stored = STACK.transpose(*("TCZ".index(axis) for axis in order), 3, 4)
    tifffile.imwrite("in.ome.tif", stored, photometric="minisblack", metadata={"axes": order + "YX"})
    assert_reads("in.ome.tif", STACK)


def test_reads_an_ome_tiff_whose_planes_are_in_several_files():
    places = "".join(
        f'<TiffData FirstC="{c}" IFD="0" PlaneCount="4"><UUID FileName="c{c}.ome.tif">urn:uuid:{c}</UUID></TiffData>'
        for c in range(3)
    )
    sizes = 'DimensionOrder="XYZCT" Type="uint16" SizeX="101" SizeY="70" SizeZ="4" SizeC="3" SizeT="1"'
    for c, planes in enumerate(STACK[0]):
        xml = f'<OME UUID="urn:uuid:{c}"><Image ID="Image:0"><Pixels {sizes}>{places}</Pixels></Image></OME>'
        tifffile.imwrite(f"c{c}.ome.tif", planes, photometric="minisblack", description=xml, metadata=None)
    np.testing.assert_array_equal(pixels("c1.ome.tif"), STACK[0])
    assert_reads("c1.ome.tif", STACK[0])
    Path("c2.ome.tif").unlink()
    assert "c2.ome.tif" in copy("c1.ome.tif", "other.tif", status=2).log


@pytest.mark.parametrize(
    ("version", "options"),
    [
        (2, {"compressors": numcodecs.Blosc("lz4"), "chunk_key_encoding": {"name": "v2", "separator": "/"}}),
        (2, {"compressors": numcodecs.Zstd()}),
        (2, {"compressors": numcodecs.GZip()}),
        (2, {"compressors": numcodecs.Zlib()}),
        (2, {"compressors": None}),
        (3, {"compressors": BloscCodec(cname="zstd", shuffle="bitshuffle")}),
        (3, {"compressors": ZstdCodec(), "chunk_key_encoding": {"name": "default", "separator": "."}}),
        (3, {"compressors": GzipCodec()}),
        (3, {"compressors": None}),
    ],
)
def test_reads_zarr_with_deep_chunks(version, options):
    assert_reads(write_zarr(STACK, version, **options), STACK)
    assert voxel_um("copy.ome.tif") == VOXEL_UM


@pytest.mark.parametrize("version", [2, 3])
def test_reads_what_ome_zarr_py_writes(version):
    from ome_zarr.format import FormatV04, FormatV05
    from ome_zarr.writer import write_image

    group = zarr.open_group("in.zarr", mode="w", zarr_format=version)
    write_image(STACK[0, :, 0], group, axes="cyx", fmt=FormatV04() if version == 2 else FormatV05())
    assert_reads("in.zarr", STACK[0, :, 0])


@pytest.mark.parametrize(("dtype", "fill"), [("u2", 7), ("f4", np.nan), ("u4", 2**31 + 1)])
@pytest.mark.parametrize("version", [2, 3])
def test_an_absent_chunk_is_the_fill_value(version, dtype, fill):
    image = noise((70, 101), np.dtype(dtype))
    image[32:64, :40] = fill
    write_zarr(image, version, fill_value=fill)
    assert not Path("in.zarr/s0", "1.0" if version == 2 else "c/1/0").exists()
    assert_reads("in.zarr", image)


@pytest.mark.parametrize(
    "options",
    [{"shards": (64, 80)}, {"serializer": BytesCodec(endian="big")}, {"compressors": [ZstdCodec(), Crc32cCodec()]}],
)
def test_names_a_codec_that_it_does_not_read(options):
    assert "which fccd does not read" in copy(write_zarr(STACK[0, 0, 0], 3, **options), status=2).log


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("harm", [lambda b: b[:-9], lambda b: b"", lambda b: b[:99] + bytes([b[99] ^ 1]) + b[100:]])
def test_a_damaged_chunk_is_named_and_the_old_output_stays(harm, ranks):
    tifffile.imwrite("in.tif", STACK[0, 0, 0])
    copy("in.tif", "in.zarr", "--chunk 32")
    shutil.copytree("in.zarr", "old.zarr")
    chunk = Path("in.zarr/0/0/1/2")
    chunk.write_bytes(harm(chunk.read_bytes()))
    assert f"{chunk} is damaged" in copy("in.zarr", "old.zarr", f"--overwrite --ranks {ranks}", status=2).log
    np.testing.assert_array_equal(pixels("old.zarr"), STACK[0, 0, 0])
    assert not list(Path().glob("*.partial"))


@pytest.mark.parametrize(
    "options", [{}, {"tile": (32, 32)}, {"compression": "zlib"}, {"imagej": True, "truncate": True}], ids=str
)
@pytest.mark.parametrize("planes", [1, 5])
def test_a_tiff_that_is_cut_short_is_refused(options, planes):
    tifffile.imwrite("in.tif", noise((planes, 70, 101)), **options)
    Path("in.tif").write_bytes(Path("in.tif").read_bytes()[:-4000])
    assert "in.tif" in copy("in.tif", status=2).log
    assert not list(Path().glob("copy*"))
