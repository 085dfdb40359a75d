"""fccd xpcs and fccd average, against published answers and against the equations in NumPy."""

import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from harness import fccd
from xpcs_reference import GEOMETRY, Results, correlate, read_imm, speckle, two_time, write_imm

SHAPE = (20, 31)
RINGS = f"{GEOMETRY} --rings 3 --subrings 3"


@pytest.fixture
def data(reference_data):
    return reference_data / "xpcs"


@pytest.fixture
def sample(data):
    return f"{data}/speckle_00001-01000.imm --qmap {data}/speckle_qmap.h5"


@pytest.fixture
def frames():
    images = speckle(301, SHAPE, 0.05)
    write_imm("a.imm", images)
    return images


def test_the_sample_gives_the_exact_answers_on_any_number_of_ranks(data, sample):
    table = np.genfromtxt(data / "speckle_g2.csv", delimiter=",", names=True)
    exact = {name: table[name][np.lexsort((table["qbin"], table["delay_frames"]))] for name in table.dtype.names}
    got = correlate(f"{sample} --two-time 1,3-4")
    assert (got.summary["frames"], got.summary["events"]) == (1000, 419_327)
    assert np.array_equal(got.delays, exact["delay_frames"][::4])
    np.testing.assert_allclose(got.g2.ravel(), exact["g2_exact"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(got.errors.ravel(), exact["err_exact"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(got.g2.ravel(), exact["g2_xpcs_eigen"], rtol=5e-4)
    np.testing.assert_allclose(got.g2[:20].ravel(), exact["g2_xpcs_eigen"][:80], rtol=5e-6)
    np.testing.assert_allclose(got.errors[:-1].ravel(), exact["err_xpcs_eigen"][:-4], rtol=5e-3)

    np.testing.assert_allclose(got.fit("rate"), [1.3506, 2.7183, 4.7916, 6.7829], rtol=2e-4)
    np.testing.assert_allclose(got.fit("contrast"), [0.2319, 0.2549, 0.2509, 0.2356], atol=1e-4)
    np.testing.assert_allclose(got.fit("baseline"), [0.99936, 0.99972, 1.00063, 0.99826], atol=1e-5)
    assert got.summary["diffusion_A2_per_s"] == pytest.approx(1e6, rel=0.1)
    saxs = got["xpcs/temporal_mean/scattering_1d"][0]
    np.testing.assert_allclose(saxs[[0, 7, 15]], [0.2908, 0.148878893, 0.097114286], atol=1e-9)
    intensity = got["xpcs/spatial_mean/intensity_vs_time"][1]
    np.testing.assert_allclose(intensity[:3], [0.141912008, 0.146543169, 0.135957658], rtol=1e-6)
    assert not got.summary["drift_alarm"]

    for ranks in (2, 3):
        split = correlate(f"{sample} --two-time 1,3-4 --ranks {ranks}")
        for name in (name for name in got.data if name.startswith(("xpcs/", "fccd/fit/"))):
            np.testing.assert_array_equal(split[name], got[name], name)


def test_the_sample_with_frames_missing(data):
    images, numbers = read_imm(data / "speckle_00001-01000.imm")
    kept = (numbers % 37 != 5) & ((numbers < 400) | (numbers >= 420))
    write_imm("gaps.imm", images[kept], numbers[kept])
    got = correlate(f"gaps.imm --qmap {data}/speckle_qmap.h5")
    assert got.summary["frames_lost"] == 46
    rows = np.searchsorted(got.delays, [1, 8, 10, 64, 768])
    assert got["fccd/pairs"][rows].tolist() == [926, 913, 1818, 6788, 15376]
    expected = [1.232593889, 1.196186415, 1.182893568, 1.038501030, 1.006929207]
    np.testing.assert_allclose(got.g2[rows, 0], expected, rtol=0, atol=1e-9)
    expected = [0.009213223, 0.009383269, 0.006784145, 0.003686458, 0]
    np.testing.assert_allclose(got.errors[rows, 0], expected, rtol=0, atol=1e-9)


def test_the_first_200_frames_give_boost_corrs_file(data, sample):
    got, theirs = correlate(f"{sample} --frames 200 --two-time 2"), Results(data / "speckle_both_200_results.hdf")
    np.testing.assert_allclose(got.g2, theirs.g2, rtol=5e-4)
    for name in ("correlation_map/c2_00001", "normalized_g2", "normalized_g2_segments", "processed_bins"):
        np.testing.assert_allclose(got[f"xpcs/twotime/{name}"], theirs[f"xpcs/twotime/{name}"], rtol=0, atol=1e-5)
    for name in ("temporal_mean/scattering_2d", "temporal_mean/scattering_1d", "spatial_mean/intensity_vs_time"):
        np.testing.assert_allclose(got[f"xpcs/{name}"], theirs[f"xpcs/{name}"], rtol=1e-5)
    fccd(f"average {data}/speckle_both_200_results.hdf --out same.hdf")
    np.testing.assert_allclose(Results("same.hdf").g2, theirs.g2, rtol=1e-12)


def test_a_dense_file_and_a_real_one(data, sample):
    dense = correlate(f"{data}/speckle_dense_00001-00016.imm --qmap {data}/speckle_qmap.h5")
    np.testing.assert_array_equal(dense.g2, correlate(f"{sample} --frames 16").g2)
    real = correlate(f"{data}/B020_bluesky_demo_00001-00021.imm {GEOMETRY}")
    assert (real.summary["frames"], real.summary["events"]) == (21, 198)
    assert real.summary["frame_time_s"] == pytest.approx(0.1, rel=0.05)
    image = real["xpcs/temporal_mean/scattering_2d"][0]
    assert (image.shape, image[23, 36]) == ((516, 1556), 4095)
    assert 21 * image.sum() == pytest.approx(176_727)


@pytest.mark.parametrize(("m", "average", "stride"), [(1, 1, 1), (3, 3, 1), (4, 1, 2), (8, 2, 3)])
def test_range_averaging_and_stride_with_gaps(frames, m, average, stride):
    present = np.random.default_rng(m).random(len(frames)) > 0.15
    present[100:140], present[[0, -1]] = False, True
    write_imm("a.imm", frames[present], np.flatnonzero(present) + 7)
    options = f"--delays-per-level {m} --average {average} --stride {stride} --first-frame 11 --frames 276"
    got = correlate(f"a.imm {RINGS} --sectors 2 {options}")
    sums = (frames * present[:, None, None])[11:287].reshape(-1, average, *SHAPE).sum(axis=1)
    got.assert_correlates(sums[::stride], present[11:287].reshape(-1, average).sum(axis=1)[::stride], m)
    assert got["xpcs/multitau/config/avg_frame"] * got["xpcs/multitau/config/stride_frame"] == average * stride


def test_flat_field_flux_and_veto(frames):
    random = np.random.default_rng(2)
    frames *= random.integers(1, 4, len(frames), np.uint16)[:, None, None]
    frames[50:60], frames[200] = 0, 900
    flat = random.uniform(0.5, 2, SHAPE).astype(np.float32)
    flat[3, 4], flat[5, 6] = np.nan, 0
    write_imm("a.imm", frames)
    tifffile.imwrite("flat.tif", flat)
    got = correlate(f"a.imm {RINGS} --flat-field flat.tif --normalise flux --veto-below 0.1 --veto-above 50")
    valid = got.labels[0] > 0
    assert np.argwhere(~valid).tolist() == [[3, 4], [5, 6]]
    corrected = np.nan_to_num(frames * flat.astype(float))
    means = corrected[:, valid].mean(axis=1)
    present = (means >= 0.1) & (means <= 50)
    assert got.summary["frames_vetoed"] == (~present).sum() == 11
    got.assert_correlates(corrected / np.maximum(means, 1e-9)[:, None, None], present)
    np.testing.assert_allclose(got["xpcs/temporal_mean/scattering_2d"][0], corrected[present].mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(got["xpcs/spatial_mean/intensity_vs_time"][1], np.where(present, means, np.nan), 1e-6)


def test_two_time_averages_to_fit_its_limit_and_leaves_gaps_unknown(frames):
    frames[40:48] = 0
    kept = np.r_[0:40, 48:301]
    write_imm("a.imm", frames[kept], kept)
    for size, average in ((400, 1), (100, 4)):
        got = correlate(f"a.imm {RINGS} --two-time 3,1 --two-time-size {size}")
        assert got["xpcs/twotime/config/avg_frame"] == average
        sums = frames[: 301 // average * average].reshape(-1, average, *SHAPE).sum(axis=1)
        for place, label in enumerate((3, 1), 1):
            expected = np.triu(two_time(sums, *got.labels, label))
            assert np.isnan(expected[40 // average, -1])
            np.testing.assert_allclose(got[f"xpcs/twotime/correlation_map/c2_{place:05}"], expected, rtol=0, atol=1e-5)
    assert "Those of this qmap are 1-3" in fccd(f"xpcs a.imm {RINGS} --two-time 4 --out x.hdf", status=2).log


def test_stability_curves_and_the_drift_alarm(frames):
    steady = correlate(f"a.imm {RINGS}")
    static = steady.labels[1]
    spans = frames[:300].reshape(10, 30, *SHAPE).mean(axis=1)
    expected = np.transpose([spans[:, static == label].mean(axis=1) for label in range(1, 10)])
    np.testing.assert_allclose(steady["xpcs/temporal_mean/scattering_1d_segments"], expected)
    assert not steady.summary["drift_alarm"]

    long = speckle(1500, SHAPE, 0.5)
    write_imm("damage.imm", np.random.default_rng(3).binomial(long, np.linspace(1, 0.7, 1500)[:, None, None]))
    damaged = correlate(f"damage.imm {RINGS}")
    assert damaged.summary["drift_alarm"]
    assert "beam damage" in damaged.log


def test_an_empty_bin_is_nan_and_an_unseen_decay_is_unresolved():
    write_imm("a.imm", speckle(2, (40, 60), 0))
    labels = correlate(f"a.imm {GEOMETRY} --rings 4").labels[0]
    frames = speckle(400, labels.shape, np.choose(labels - 1, [0.05, 0.05, 5, 1e-5]))
    frames[:, labels == 1] = 0
    write_imm("a.imm", frames)
    got = correlate(f"a.imm {GEOMETRY} --rings 4 --two-time 1")
    assert np.isnan(got.g2[:, 0]).all()
    assert np.isnan(got.errors[:, 0]).all()
    assert np.isnan(got["xpcs/twotime/normalized_g2"]).all()
    assert got.fit("status").tolist() == [b"no data", b"ok", b"unresolved", b"unresolved"]
    assert np.isnan(got.fit("rate")[[0, 2, 3]]).all()
    assert got.fit("rate")[1] == pytest.approx(5, rel=0.15)
    assert got.summary["bins"][2].endswith("unresolved")


@pytest.mark.parametrize(
    ("offset", "value", "words"),
    [
        (4, 3, "unknown compression"),
        (108, 21, "differs in shape"),
        (116, 4, "2 bytes a pixel"),
        (152, 621, "number of pixels"),
        (1024, 620, "outside the image"),
    ],
)
def test_a_damaged_imm_file_is_named_as_such(frames, offset, value, words):
    data = bytearray(Path("a.imm").read_bytes())
    struct.pack_into("<i", data, 1024 + 6 * np.count_nonzero(frames[0]) + offset, value)
    Path("a.imm").write_bytes(data)
    log = fccd(f"xpcs a.imm {RINGS} --out x.hdf", status=2).log
    assert "a.imm is a damaged IMM file: frame 1" in log
    assert words in log
    assert [path.name for path in Path().iterdir()] == ["a.imm"]


def test_odd_imm_files(frames):
    Path("cut.imm").write_bytes(Path("a.imm").read_bytes()[:-5])
    cut = correlate(f"cut.imm {RINGS}")
    assert "cut off within frame 300" in cut.log
    cut.assert_correlates(frames[:300])

    write_imm("timeless.imm", frames, [0] * len(frames))
    assert "--frame-time" in fccd(f"xpcs timeless.imm {RINGS} --out x.hdf", status=2).log
    correlate(f"timeless.imm {RINGS} --frame-time 0.5").assert_correlates(frames)

    write_imm("leap.imm", frames[:3], [0, 1, 2_000_000_000])
    assert "leap.imm is damaged" in fccd(f"xpcs leap.imm {RINGS} --out x.hdf", status=2).log
    Path("empty.imm").touch()
    assert "empty.imm is a damaged IMM" in fccd(f"xpcs empty.imm {RINGS} --out x.hdf", status=2).log
    assert "too few frames" in fccd(f"xpcs a.imm {RINGS} --first-frame 400 --out x.hdf", status=2).log


def test_a_pause_is_no_part_of_the_frame_period(frames):
    write_imm("late.imm", frames[200:], range(200, 301), start=1030)
    write_imm("a.imm", frames[:200])
    Path("a.imm").write_bytes(Path("a.imm").read_bytes() + Path("late.imm").read_bytes())
    got = correlate(f"a.imm {RINGS}")
    assert got.summary["frame_time_s"] == pytest.approx(0.01, rel=1e-4)
    assert "paused 1 times" in got.log


def test_repeated_runs_are_averaged_without_the_outlier():
    runs = []
    for seed in range(5):
        write_imm("a.imm", speckle(200, SHAPE, 0.005 if seed == 2 else 0.1, mean=2, seed=seed))
        runs.append(correlate(f"a.imm {RINGS}", out=f"{seed}.hdf"))
    done = fccd("average 0.hdf 1.hdf 2.hdf 3.hdf 4.hdf --out mean.hdf")
    assert done.summary["rejected"] == ["2.hdf"]
    del runs[2]
    mean = Results("mean.hdf")
    np.testing.assert_allclose(mean.g2, np.mean([run.g2 for run in runs], axis=0))
    np.testing.assert_allclose(mean.errors, np.linalg.norm([run.errors for run in runs], axis=0) / 4, atol=1e-12)
    np.testing.assert_allclose(mean.fit("rate"), 10, rtol=0.15)

    correlate(f"a.imm {RINGS} --stride 2", out="slow.hdf")
    assert "differs from 0.hdf in its delays" in fccd("average 0.hdf slow.hdf --out x.hdf", status=2).log
    correlate(f"a.imm {GEOMETRY}", out="other.hdf")
    assert "in its qmap" in fccd("average 0.hdf other.hdf --out x.hdf", status=2).log
    with h5py.File("0.hdf", "r+") as file:
        file["fccd/format_version"][()] = 2
    assert "a later fccd" in fccd("average 0.hdf --out x.hdf", status=2).log
