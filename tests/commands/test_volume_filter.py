"""`fccd volume filter` against SciPy and the published stack's answers."""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from harness import FCCD, fccd
from images import noise, pixels
from scipy import ndimage
from volume_reference import (
    assert_close,
    edge,
    filtered,
    gaussian,
    gaussian_psf,
    median,
    refusal,
    richardson_lucy,
    save,
)

SPLIT = "--chunk 16 --block 16"


@pytest.fixture
def volume():
    """Compressed, so that even the first filter gets its halos from other blocks."""
    voxels = noise((21, 37, 150))
    save("in.tif", voxels, compression="zlib")
    return voxels


def test_the_brain_stack_gives_its_known_answers(reference_data):
    folder = reference_data / "microscopy/stack"
    hashes = json.loads((folder / "answers.json").read_text())["sha256"]
    source = folder / "brain_2p.tif"
    for words, expected in [
        *((f"--op {op} --radius 1", hashes[f"{op}_3x3x3"]) for op in ("median", "minimum", "maximum")),
        ("--op median --block 16,64,100 --ranks 2", hashes["median_3x3x3"]),
        ("--op median --radius 1,2,2", "094257b35569d9742f3319f0b8701ba98e8f25499b2463a973b81774721b3957"),
    ]:
        assert hashlib.sha256(filtered(words, source).tobytes()).hexdigest() == expected, words

    save("psf.tif", gaussian_psf((1, 1.5, 1.5), (5, 7, 7)).astype(np.float32))
    for words in ("--sigma 1,1.5,1.5 --radius 2,3,3", "--psf psf.tif"):
        result = filtered(f"--op deconvolve {words}", source)
        assert result.sum(dtype=float) == pytest.approx(866320603, rel=1e-5)
        spots = [result[at] for at in [(18, 149, 73), (0, 0, 0), (15, 128, 192), (29, 255, 383)]]
        assert spots == pytest.approx([9716.888, 366.724, 170.479, 225.548], rel=1e-4)


def test_linear_filters_equal_scipys(volume):
    real = volume.astype(float)
    assert_close(filtered("--op mean --radius 0,2,5"), ndimage.uniform_filter(real, (1, 5, 11), mode="nearest"))
    assert_close(filtered("--op gaussian --sigma 0,1.3,2.6"), gaussian(real, (0, 1.3, 2.6)))
    assert_close(filtered(f"--op gaussian --sigma 9 {SPLIT}", out="out.zarr"), gaussian(real, 9))  # past two blocks
    assert_close(filtered("--op sharpen --sigma 2 --amount 0.7"), real + 0.7 * (real - gaussian(real, 2)))
    assert_close(filtered("--op edge"), edge(volume))
    rounded = np.clip(np.rint(filtered("--op sharpen")), 0, 65535).astype(np.uint16)
    np.testing.assert_array_equal(filtered("--op sharpen --type input"), rounded, strict=True)


@pytest.mark.parametrize("shape", [(5, 7, 7), (5, 13, 11)], ids=["direct", "fft"])
def test_deconvolution_by_a_lopsided_psf_follows_the_equation(volume, shape):
    psf = np.random.default_rng(1).random(shape, np.float32) ** 4
    save("psf.tif", psf)
    whole = filtered("--op deconvolve --psf psf.tif --iterations 3")
    assert_close(whole, richardson_lucy(volume, psf, 3))
    split = filtered(f"--op deconvolve --psf psf.tif --iterations 3 {SPLIT} --ranks 2", out="out.zarr")
    np.testing.assert_array_equal(split, whole)


def test_deconvolution_keeps_single_counts_beside_a_saturated_spot():
    counts = np.random.default_rng(0).poisson(0.002, (12, 60, 60)).astype(np.uint16)
    counts[5:7, 30:33, 30:33] = 65535
    psf = sum(gaussian_psf((s, s, s), (9, 15, 15)) for s in (2, 3)).astype(np.float32)
    save("in.tif", counts)
    save("psf.tif", psf)
    assert_close(filtered("--op deconvolve --psf psf.tif"), richardson_lucy(counts, psf, 10))


def test_no_split_rank_count_or_region_changes_a_bit_of_a_chain(volume):
    chain = "--op median,gaussian:sigma=1x2x1.5,maximum:radius=0x1x2,deconvolve:iterations=2,edge --sigma 0.6"
    whole = filtered(chain)
    expected = ndimage.maximum_filter(gaussian(median(volume, 3), (1, 2, 1.5)), (1, 3, 5), mode="nearest")
    assert_close(whole, edge(richardson_lucy(expected, gaussian_psf((0.6,) * 3, (5, 5, 5)), 2)))
    np.testing.assert_array_equal(filtered(f"{chain} {SPLIT} --ranks 3", out="out.zarr"), whole)
    np.testing.assert_array_equal(filtered(f"{chain} {SPLIT} --ranks 2"), whole)
    region = filtered(f"{chain} {SPLIT} --region 3:9,:30,70:", out="out.zarr")
    np.testing.assert_array_equal(region, whole[3:9, :30, 70:])


def test_a_coarse_level_gets_the_same_analysis_in_its_own_voxels(volume):
    fccd("volume convert in.tif --out in.zarr --chunk 16 --voxel 5,2,2")
    coarse = zarr.open_group("in.zarr", mode="r")["2"][0]
    words = "--op gaussian,median --sigma 2,4,6 --radius 2,1,8 --level 2 --region 4:,:,9:101"
    summary = fccd(f"volume filter in.zarr --out out.zarr {words}").summary
    assert summary["voxel_um"] == "10,8,8"
    assert_close(pixels("out.zarr"), median(gaussian(coarse, (1, 1, 1.5)), (3, 3, 5))[2:, :, 2:26])

    save("psf.tif", np.ones((1, 1, 5), np.float32))
    shrunk = richardson_lucy(coarse, np.array([[[0.75, 3.5, 0.75]]]), 10)
    assert_close(filtered("--op deconvolve --psf psf.tif --level 2", "in.zarr"), shrunk)


def test_each_channel_and_time_is_filtered_alone():
    voxels = noise((2, 5, 3, 20, 40))
    tifffile.imwrite("in.tif", voxels, imagej=True, metadata={"axes": "TZCYX"})
    for out in ("out.zarr", "out.tif"):
        result = filtered(f"--op median,median {SPLIT} --ranks 2", out=out)
        np.testing.assert_array_equal(result, median(median(voxels.swapaxes(1, 2), (1, 1, 3, 3, 3)), (1, 1, 3, 3, 3)))


@pytest.mark.usefixtures("_true_memory")
def test_the_least_memory_that_is_accepted_holds():
    save("in.tif", np.tile(noise((8, 256, 256)) >> 12, (16, 3, 3)))
    words = "volume filter in.tif --op median,mean,maximum --type input --out out.zarr --memory"
    least = int(re.search(r"at least (\d+)MiB", fccd(f"{words} 10MiB", 2).log)[1])
    assert least < 110  # the volume is 144 MiB, and twice that as floats
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1)[2])"
    output = subprocess.check_output([sys.executable, "-c", peak, FCCD, *words.split(), f"{least}MiB"], timeout=100)
    assert int(output.split()[-1]) / 1024 < least
    roomy = filtered("--op median,mean,maximum --type input --region 60:70,:,:")
    np.testing.assert_array_equal(zarr.open_group("out.zarr", mode="r")["0"][0, 60:70], roomy)


def test_what_cannot_be_meant_is_refused(volume):
    save("even.tif", np.ones((3, 4, 5), np.float32))
    save("negative.tif", -np.ones((3, 5, 5), np.float32))
    for words, cause in [
        ("", "--op"),
        ("--op ,", "--op"),
        ("--op blur", "The steps are"),
        ("--op gaussian:sigma=1,2,2", "sigma=1x2x2"),
        ("--op gaussian --radius 3", "has a use for --radius"),
        ("--op median:sigma=2", "no use for sigma"),
        ("--op gaussian --sigma 1,5", "one number or three"),
        ("--op median --radius 1.5", "whole voxels"),
        ("--op median --radius 30", "at most 65535"),
        ("--op deconvolve", "--psf"),
        ("--op deconvolve --psf even.tif", "odd sides"),
        ("--op deconvolve --psf negative.tif", "negative"),
        ("--op edge --region 0:22,:,:", "21,37,150"),
        ("--op edge --level 1", "the last of in.tif is 0"),
    ]:
        assert cause in refusal(f"filter in.tif --out out.zarr {words}"), words
    assert "in.tif" in refusal("filter in.tif --op edge --out in.tif --overwrite")
    assert not list(Path().glob("out*"))
