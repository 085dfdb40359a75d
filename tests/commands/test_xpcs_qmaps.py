"""fccd qmap, and the qmaps of other programs."""

import h5py
import numpy as np
import pytest
from harness import fccd
from xpcs_reference import GEOMETRY, correlate, speckle, write_imm


def read(path):
    with h5py.File(path) as file:
        return {name: item[()] for name, item in file["qmap"].items()}


def make(words):
    fccd(f"qmap {words} --out q.h5 --overwrite")
    return read("q.h5")


def test_it_makes_pysimplemasks_map(reference_data):
    theirs = read(reference_data / "xpcs/speckle_qmap.h5")
    ours = make(f"--geometry 64x48 {GEOMETRY} --rings 4 --subrings 4 --mask rect,20,0,21,23;Circle(5,40,0)")
    for name in theirs.keys() - {"blemish", "source_file"}:
        if ours[name].dtype == float:
            np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-8, err_msg=name)
        else:
            assert np.array_equal(ours[name], theirs[name]), name


@pytest.mark.parametrize("arm", [0, 35])
def test_log_rings_and_sectors(arm):
    words = "--beam-x 40.3 --beam-y 20.6 --distance 0.01 --energy 8 --pixel-size 50 --mask circle,40,20,4.5"
    got = make(f"--geometry 90x50 {words} --two-theta {arm} --spacing log --rings 5 --sectors 4 --subsectors 2")
    row, column = np.indices((50, 90))
    good = np.hypot(column - 40, row - 20) > 4.5
    ray = ((column - 40.3) * 50e-6 * 1j + 0.01) * np.exp(1j * np.radians(arm))
    y = (row - 20.6) * 50e-6
    q = 4 * np.pi * 8 / 12.39841984 * np.sin(np.arctan2(np.hypot(ray.imag, y), ray.real) / 2)
    phi = -np.degrees(np.arctan2(y, ray.imag))
    edges = np.geomspace(q[good].min(), q[good].max(), 6)
    ring = np.digitize(q, edges[1:-1])
    sector = np.digitize(phi, np.linspace(phi[good].min(), phi[good].max(), 5)[1:-1])
    assert np.array_equal(got["dynamic_roi_map"] > 0, good)
    assert np.array_equal(got["dynamic_index_mapping"][got["dynamic_roi_map"][good] - 1], (4 * ring + sector)[good])
    np.testing.assert_allclose(got["dynamic_v_list_dim0"], np.sqrt(edges[1:] * edges[:-1]))
    assert got["static_num_pts"].tolist() == [50, 8]


def test_overscan_columns_take_no_room_on_the_sensor():
    beam = "--beam-y 10 --distance 1 --energy 8 --sectors 3"
    plain = make(f"--geometry 960x92 --beam-x 303.25 {beam}")["static_roi_map"]
    wide = make(f"--geometry 1152x92 --beam-x 365.25 {beam}")["static_roi_map"].reshape(92, 96, 12)
    assert np.array_equal(np.concatenate([wide[:46, :, 2:], wide[46:, :, :10]]).reshape(92, 960), plain)
    assert not wide[:46, :, :2].any()
    assert not wide[46:, :, 10:].any()


def test_a_darks_bad_pixels_are_left_out(dark):
    with h5py.File("dark.h5", "r+") as file:
        mask = file["entry/instrument/detector/pixel_mask"]
        mask[7, 9] = 2
        bad = mask[()] != 0
    assert np.array_equal(make(f"--dark dark.h5 {GEOMETRY}")["dynamic_roi_map"] == 0, bad)


def test_the_old_layout_and_maps_that_are_wrong():
    write_imm("a.imm", speckle(40, (20, 31), 0.1))
    new = make(f"--geometry 31x20 {GEOMETRY} --rings 3 --sectors 2 --subrings 2")
    expected = correlate("a.imm --qmap q.h5")
    with h5py.File("old.h5", "w") as file:
        file["data/mask"] = new["mask"].T
        for kind in ("dynamic", "static"):
            file.create_dataset(f"data/{kind}Map", data=new[f"{kind}_roi_map"].T.astype("u4"), compression="lzf")
            q, phi = np.meshgrid(new[f"{kind}_v_list_dim0"], new[f"{kind}_v_list_dim1"], indexing="ij")
            used = np.isin(np.arange(q.size), new[f"{kind}_index_mapping"])
            file[f"data/{kind[0]}qval"] = [np.where(used, q.ravel(), np.nan)]
            file[f"data/{kind[0]}phival"] = [np.where(used, phi.ravel(), np.nan)]
    log = fccd("xpcs a.imm --qmap old.h5 --out x.hdf", status=2).log
    assert "old.h5 has the wrong shape: it is a qmap of 20x31, but the frames are 31x20" in log
    assert "--qmap-order columns" in log
    old = correlate("a.imm --qmap old.h5 --qmap-order columns")
    np.testing.assert_array_equal(old.g2, expected.g2)
    np.testing.assert_array_equal(old.fit("mean_q_squared"), expected.fit("mean_q_squared"))

    with h5py.File("q.h5", "r+") as file:
        file["qmap/static_roi_map"][-1, -1] = 1
    assert "q.h5 has crossed bins: static bin 1" in fccd("xpcs a.imm --qmap q.h5 --out x.hdf", status=2).log
    assert "there is no qmap" in fccd("xpcs a.imm --out x.hdf", status=2).log


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--mask rect,1,2,3", "'rect,1,2,3' is not a shape"),
        ("--mask circle,0,0,1e9", "leaves no pixel"),
        ("--q-min 5 --q-max 1", "leaves no pixel"),
        ("--rings 2000 --sectors 360", "The most are"),
        ("--energy 0", "--energy in keV"),
    ],
)
def test_a_recipe_that_gives_no_map_is_refused(words, message):
    assert message in fccd(f"qmap --geometry 31x20 {GEOMETRY} {words} --out q.h5", status=2).log
