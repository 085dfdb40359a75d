"""`fccd volume convert`, from what other programs write and read back by other programs."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import zarr
from harness import fccd
from images import noise, pixels
from ome_zarr.io import parse_url
from ome_zarr.reader import Reader
from volume_reference import refusal, save

VOXELS = noise((35, 50, 70))


def converted(source, words=""):
    summary = fccd(f"volume convert {source} --out out.zarr --overwrite --chunk 16 {words}").summary
    return pixels("out.zarr"), summary["voxel_um"]


def shrunk(volume, factors):
    """The mean of the voxels that exist."""
    for axis, factor in enumerate(factors):
        starts = np.arange(0, volume.shape[axis], factor)
        counts = np.diff([*starts, volume.shape[axis]]).reshape(-1, *[1] * (2 - axis))
        volume = np.add.reduceat(volume, starts, axis, dtype=float) / counts
    return np.rint(volume)


@pytest.mark.parametrize("words", ["", "--zarr-version 0.5 --ranks 2 --block 16"])
def test_the_levels_tend_to_cubes_and_end_in_one_chunk(words):
    metadata = {"axes": "ZYX", "spacing": 5, "unit": "um"}
    tifffile.imwrite("in.tif", VOXELS, imagej=True, resolution=(0.5, 0.5), metadata=metadata)
    converted("in.tif", words)
    image = next(iter(Reader(parse_url("out.zarr"))()))
    scales = [transforms[0]["scale"][1:] for transforms in image.metadata["coordinateTransformations"]]
    assert scales == [[5, 2, 2], [5, 4, 4], [10, 8, 8], [20, 16, 16]]
    assert image.metadata["coordinateTransformations"][2][1]["translation"] == [0, 2.5, 3, 3]
    assert zarr.open_group("out.zarr", mode="r")["0"].chunks == (1, 16, 16, 16)
    expected = VOXELS
    for level, factors in zip(image.data, [(1, 1, 1), (1, 2, 2), (2, 2, 2), (2, 2, 2)], strict=True):
        expected = shrunk(expected, factors)
        np.testing.assert_array_equal(level[0], expected)


@pytest.mark.parametrize("seed", range(8))
def test_any_region_in_any_blocks_gives_the_same_pyramid(seed):
    random = np.random.default_rng(seed)
    volume = noise((40, 60, (90, 1700)[seed % 2]))  # rows that are read together, and one by one
    strips = {"rowsperstrip": int(random.integers(1, 70)), "byteorder": "<>"[seed // 2 % 2]}
    tifffile.imwrite("in.tif", volume, photometric="minisblack", **strips)
    ends = [(random.integers(5), random.integers(20, min(side, 90) + 1)) for side in volume.shape]
    region = ",".join(f"{low}:{high}" for low, high in ends)
    block = ",".join(map(str, 16 * random.integers(1, 4, 3)))
    converted("in.tif", f"--region {region} --block {block} --ranks {1 + seed % 3}")
    expected = volume[tuple(slice(*each) for each in ends)]
    for level in next(iter(Reader(parse_url("out.zarr"))())).data:
        np.testing.assert_array_equal(level[0], expected)
        expected = shrunk(expected, (2, 2, 2))


def test_a_folder_is_read_in_numeric_order_and_must_be_one_whole_series():
    Path("planes").mkdir()
    for z, plane in enumerate(VOXELS[:12]):
        save(f"planes/ch0_z{z + 1}.TIF", plane, compression="zlib" if z % 2 else None)
    voxels, size = converted("planes", "--voxel 3,0.5,0.5")
    np.testing.assert_array_equal(voxels, VOXELS[:12])
    assert size == "3,0.5,0.5"
    assert "planes" in refusal("convert planes --out planes/all.tif")
    save("planes/ch1_z1.tif", VOXELS[0])
    assert "ch1_z1.tif follows ch0_z12.TIF" in refusal("convert planes --out x.zarr")
    Path("planes/ch1_z1.tif").unlink()
    save("planes/ch0_z13.tif", VOXELS[0, 1:])
    assert "ch0_z13.tif differs" in refusal("convert planes --out x.zarr")
    Path("planes/ch0_z5.TIF").unlink()
    assert "ch0_z6.TIF follows ch0_z4.TIF" in refusal("convert planes --out x.zarr")


def test_hdf5_datasets_of_any_layout_keep_their_values():
    channels = noise((2, 20, 30, 40), np.float32)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("a/plain", data=VOXELS.astype(">i4")).attrs["element_size_um"] = [4, 1, 1.5]
        file["dark"] = VOXELS[0]
    voxels, size = converted("in.h5")
    np.testing.assert_array_equal(voxels, VOXELS.astype(np.int32), strict=True)
    assert size == "4,1,1.5"
    with h5py.File("in.h5", "a") as file:
        chunk = file.create_dataset("b", data=channels, chunks=(2, 7, 9, 33), compression="gzip").id.get_chunk_info(3)
    np.testing.assert_array_equal(converted("in.h5", "--dataset b --ranks 2")[0], channels)
    assert "/a/plain, /b" in refusal("convert in.h5 --out x.zarr")
    assert "no dataset c/d" in refusal("convert in.h5 --out x.zarr --dataset c/d")
    with open("in.h5", "r+b") as file:
        file.seek(chunk.byte_offset + 100)
        file.write(bytes(100))
    assert "/b of in.h5 is damaged" in refusal("convert in.h5 --out x.zarr --dataset b")


def test_a_missing_chunk_is_the_fill_value_and_a_damaged_one_an_error():
    save("in.tif", VOXELS)
    fccd("volume convert in.tif --out in.zarr --chunk 16")
    Path("in.zarr/0/0/1/0/2").unlink()
    expected = VOXELS.copy()
    expected[16:32, :16, 32:48] = 0
    np.testing.assert_array_equal(converted("in.zarr")[0], expected)
    Path("in.zarr/0/0/1/1/1").write_bytes(b"not a chunk")
    assert "in.zarr/0/0/1/1/1" in refusal("filter in.zarr --op median --out x.zarr --chunk 16 --block 16 --ranks 2")
    assert not list(Path().glob("x*"))
