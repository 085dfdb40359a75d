"""Our files against libcin's decoder, and against the paper's equations."""

import hashlib
import json

import cin
import fabio
import h5py
import numpy as np
import pytest
import tifffile
from harness import STRIP, Run, fccd, write_capture


def test_the_golden_capture_decodes_to_libcins_frames(reference_data):
    fccd(f"replay {reference_data}/cin/golden_960x92.pcap --geometry 960x92 --storage raw --out run.h5")
    run = Run("run.h5")
    assert np.array_equal(run.images(), np.load(reference_data / "cin/golden_960x92_frames.npy"))
    assert run.number.tolist() == [65534, 65535, 65536]
    assert np.diff(run.time) == pytest.approx(1e-3, abs=1e-6)


def test_all_ten_descramble_maps_have_libcins_hashes(reference_data):
    maps = json.loads((reference_data / "cin/descramble_maps.json").read_text())
    assert len(maps) == 10
    for known in maps:
        shape = known["height"], known["width"]
        # Two frames whose words spell their own places in the stream.
        place = np.argsort(cin.pixel_map(*shape)).reshape(shape)
        write_capture("map.pcap", cin.packets([place & 0xFFFF, place >> 16]))
        fccd(f"replay map.pcap --geometry {shape[1]}x{shape[0]} --storage raw --out map.h5 --overwrite")
        low, high = Run("map.h5").images().astype(np.uint32)
        found = np.argsort((low | high << 16).ravel()).astype("<u4")
        assert hashlib.sha256(found.tobytes()).hexdigest() == known["sha256"]


@pytest.mark.usefixtures("dark")
def test_the_golden_capture_reduces_with_its_gain_bits(reference_data):
    result = fccd(f"replay {reference_data}/cin/golden_960x92.pcap {STRIP} --out run.h5")
    words = np.load(reference_data / "cin/golden_960x92_frames.npy")
    run = Run("run.h5")
    run.assert_holds(words)
    assert np.array_equal(run.data["flagged_word"], words[words >= 0x8000])
    assert result.summary["pixels_without_dark"] == 549 + 531
    assert "sensitive range's dark was used" in result.log


@pytest.mark.parametrize("shape", [(92, 960), (960, 1152)])
def test_numpy_agrees_on_every_pixel_through_h5py_and_fabio(shape):
    darks, words = cin.dark_images(12, shape), cin.lit_images(5, shape)
    write_capture("dark.pcap", cin.packets(darks))
    write_capture("lit.pcap", cin.packets(words))
    geometry = f"--geometry {shape[1]}x{shape[0]}"
    fccd(f"dark dark.pcap {geometry} --out dark.h5 --ranks 2")
    fccd(f"replay lit.pcap {geometry} --dark dark.h5 --sigma 3.3 --out run.h5 --ranks 2")

    run = Run("run.h5")
    dark, noise = cin.dark_and_noise(darks)
    assert np.array_equal(run.detector["dark"], dark.astype(np.float32))
    np.testing.assert_allclose(run.detector["noise"], noise, rtol=1e-6)
    threshold = (run.detector["dark"].astype(float) + 3.3 * run.detector["noise"].astype(float)).astype(np.float32)
    assert np.array_equal(run.detector["threshold"], threshold)
    run.assert_holds(words)
    assert run.data["intensity"].all()
    with fabio.open("run.h5") as image:
        assert np.array_equal([image.get_frame(k).data for k in range(image.nframes)], run.images())


def test_the_file_has_the_documented_types_and_metadata(lit):
    result = fccd(f"replay lit.pcap {STRIP} --sigma 5 --snapshot-every 5 --out run.h5")
    run = Run("run.h5")
    types = {"frame_ptr": "u8", "index": "u4", "intensity": "u2", "frame_number": "u8", "timestamp": "f8", "lost": "u8"}
    assert {name: run.data[name].dtype for name in types} == types
    assert run.complete
    assert run.counters == {name: result.summary[name] for name in run.counters}
    with h5py.File("run.h5") as file:
        assert file["entry/format_version"][()] == 1
        assert file["entry/parameters/sigma"][()] == 5
        assert file["entry/snapshots/frame_index"][()].tolist() == [4, 9]
        assert np.array_equal(file["entry/snapshots/data"], lit[[4, 9]])


def test_any_rank_count_gives_the_same_files():
    fccd("emulate --geometry 960x92 --scene dark --gain cycle --frames 300 --out dark.pcap")
    fccd("emulate --geometry 960x92 --scene speckle --frames 300 --faults loss=0.01,frame-loss=0.05 --out lit.pcap")
    runs = []
    for ranks in (1, 2, 4):
        fccd(f"dark dark.pcap --geometry 960x92 --out dark.h5 --overwrite --ranks {ranks}")
        fccd(f"--ranks {ranks} replay lit.pcap {STRIP} --out run{ranks}.h5", status=3)
        runs.append(Run(f"run{ranks}.h5"))
    for run in runs[1:]:
        np.testing.assert_equal(
            (run.data, run.detector, run.counters), (runs[0].data, runs[0].detector, runs[0].counters)
        )


@pytest.mark.parametrize("extend", [False, True])
def test_each_gain_range_has_its_own_dark(dark, extend):
    coarse = [(dark[:10] - 150) | 0x8000, (dark[10:20] - 300) | 0xC000]
    write_capture("more.pcap", cin.packets(np.concatenate(coarse if extend else [dark, *coarse])))
    fccd(f"dark more.pcap --geometry 960x92 --out all.h5 {'--extend dark.h5' * extend}")
    words = cin.lit_images(3) | np.random.default_rng(3).choice([0, 0x4000, 0x8000, 0xC000], (3, 92, 960)).astype("u2")
    write_capture("lit.pcap", cin.packets(words))
    result = fccd("replay lit.pcap --geometry 960x92 --dark all.h5 --out run.h5")

    run = Run("run.h5")
    for stored, frames in zip(run.darks(), [dark, *coarse], strict=True):
        assert np.array_equal(stored, cin.dark_and_noise(frames)[0].astype(np.float32))
    run.assert_holds(words)
    assert result.summary["pixels_without_dark"] == 0
    assert result.summary["pixels_gain_code_01"] == (words >> 14 == 1).sum()


@pytest.fixture
def damaged(lit):
    """Leaves a capture with a lost packet, a lost frame and a bad pixel, and gives the unknown pixels."""
    lit[0, 5, 7] |= 0x2000
    frames = cin.packets(lit)
    del frames[2][3:5]
    frames[6] = []
    write_capture("lit.pcap", frames)
    unknown = lit >= 0x2000
    unknown[2], unknown[6] = cin.pixels_in_packets((92, 960), 3, 2), True
    return unknown


def test_dense_storage_has_nan_for_what_is_unknown(lit, damaged):
    fccd(f"replay lit.pcap {STRIP} --storage dense --out run.h5", status=3)
    run = Run("run.h5")
    np.testing.assert_equal(run.images(), np.where(damaged, np.nan, cin.subtracted(lit, run.darks())))
    with fabio.open("run.h5") as image:
        np.testing.assert_equal(image.get_frame(2).data, run.images()[2])


def test_raw_storage_has_the_bad_bit_for_what_is_unknown(lit, damaged):
    fccd("replay lit.pcap --geometry 960x92 --storage raw --out run.h5", status=3)
    fccd("export run.h5 --to tiff --out run.tif")
    words = Run("run.h5").images()
    assert np.array_equal(words & 0x2000 != 0, damaged)
    assert np.array_equal(words[~damaged], lit[~damaged])
    assert np.array_equal(tifffile.imread("run.tif"), words)


def test_exports_of_a_sparse_run_never_turn_unknown_into_zero(damaged):
    fccd(f"replay lit.pcap {STRIP} --out run.h5", status=3)
    fccd("export run.h5 --to dense --out dense.h5")
    fccd("export run.h5 --to tiff --out run.tif")
    run, dense = Run("run.h5"), Run("dense.h5")
    expected = np.where(damaged, np.nan, run.images())
    np.testing.assert_equal(dense.images(), expected)
    np.testing.assert_equal(tifffile.imread("run.tif"), expected)
    assert run.data["lost"].tolist() == dense.data["lost"].tolist() == [[2, 3, 2]]
    assert np.array_equal(dense.time, run.time)


@pytest.mark.parametrize("occupancy", [0, 1])
@pytest.mark.usefixtures("dark")
def test_empty_and_saturated_frames_are_stored_in_full(occupancy):
    words = cin.lit_images(20, occupancy=occupancy)
    write_capture("lit.pcap", cin.packets(words))
    result = fccd(f"replay lit.pcap {STRIP} --sigma {4 if occupancy else 50} --out run.h5 --ranks 2")
    Run("run.h5").assert_holds(words)
    assert result.summary["frames_saturated"] == 20 * occupancy
    assert ("saturated" in result.log) == bool(occupancy)


@pytest.mark.parametrize("limit", ["--roll-frames 5", "--roll-mib 1"])
@pytest.mark.usefixtures("dark")
def test_numbered_files_together_hold_the_run(limit):
    words = cin.lit_images(12, occupancy=0.45)
    write_capture("lit.pcap", cin.packets(words))
    files = fccd(f"replay lit.pcap {STRIP} {limit} --out run.h5").summary["files"]
    assert files == ["run_00001.h5", "run_00002.h5", "run_00003.h5"]
    for part, name in enumerate(files):
        run = Run(name)
        assert run.complete
        assert run.counters["frames_expected"] == len(run.status)
        run.assert_holds(words[5 * part : 5 * part + 5])


def test_event_offsets_pass_32_bits(lit):
    fccd(f"replay lit.pcap {STRIP} --out run.h5")
    expected = Run("run.h5").images()
    with h5py.File("run.h5", "r+") as file:
        data, offset = file["entry/data"], 2**32 - 5
        data["frame_ptr"][...] += np.uint64(offset)
        for name in ("index", "intensity"):
            values = data[name][()]
            data[name].resize((offset + len(values),))
            data[name][offset:] = values
    fccd("export run.h5 --to tiff --out run.tif")
    assert np.array_equal(tifffile.imread("run.tif"), expected)
