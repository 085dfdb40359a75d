"""Simulated scans: their outputs, bad images among good ones, resuming, and live sources."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from beamline import epics
from harness import FCCD, Background, Receiver, fccd, wait_until
from laue_reference import cif, misorientation, nearest, read_csv, strain_of, table, ub_of

SMALL = "70,260,250,0.3,-0.2,0.3,512,512"
NICKEL = f"--det {SMALL} --phase Ni --scan 6x4"


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    subprocess.run([FCCD, *f"laue simulate {NICKEL} --grains 4 --seed 5 --out {folder}".split()], check=True)
    yield folder
    shutil.rmtree(folder)


def stored(path, name, swmr=False):
    with h5py.File(path, swmr=swmr, locking=False) as file:
        return file[f"entry/laue/{name}"][()]


def points_so_far(path):
    try:
        return len(stored(path, "points", swmr=True))
    except OSError:
        return 0


def copy_images(scan, numbers):
    Path("images").mkdir(exist_ok=True)
    for number in numbers:
        shutil.copy(scan / f"image_{number:05}.tif", "images")


@pytest.mark.parametrize("overlap", [1, 2, 3])
def test_simulated_grains_are_all_found_and_no_others(overlap):
    sample = "--det 77.6,1024.6,1124.7,0.37,0.35,0.0734,2018,2016 --phase Ge"
    fccd(f"laue simulate {sample} --scan 1x1 --overlap {overlap} --grains 3 --seed {overlap} --out made")
    (pattern,) = fccd(f"laue index made {sample} --out result.h5").summary["patterns"]

    assert len(pattern["grains"]) == overlap
    for truth in read_csv("made/truth.csv"):
        grain, angle = nearest(pattern["grains"], ub_of(truth))
        assert angle < 0.01
        assert grain["strain_sample"] == pytest.approx(strain_of(truth), abs=0.1)


@pytest.mark.parametrize(
    ("cell", "group"),
    [
        ((4.1, 5.3, 6.2, 82, 101, 95), "P -1"),
        ((5.15, 5.21, 5.32, 90, 99.2, 90), "P 21/c"),
        ((4.59, 4.59, 2.96, 90, 90, 90), "P 42/m n m"),
        ((5.13, 5.13, 5.13, 55.3, 55.3, 55.3), "R -3 c"),
        ((4.76, 4.76, 12.99, 90, 90, 120), "R -3 c"),
    ],
)
def test_every_crystal_system(cell, group):
    Path("phase.cif").write_text(cif(cell, group))
    fccd("laue simulate --phase phase.cif --scan 2x1 --grains 1 --energy 5,17 --out made")
    fccd("laue index made --det made/detector.det --phase phase.cif --energy 5,17 --scan 2x1 --out result.h5")

    for found, truth in zip(read_csv("result.csv"), read_csv("made/truth.csv"), strict=True):
        assert strain_of(found) == pytest.approx(strain_of(truth), abs=0.1)
        assert ub_of(found) == pytest.approx(ub_of(truth), abs=1e-3)
    colours = stored("result.h5", "maps/ipf_z").astype(int)
    assert np.abs(colours[0, 0] - colours[0, 1]).max() < 20
    assert stored("result.h5", "maps/kam").max() < 2


def test_a_scan_gives_the_true_maps_on_any_number_of_ranks(scan):
    words = f"laue index {scan} {NICKEL} --stiffness 246.5,147.3,124.7"
    summary = fccd(f"{words} --out one.h5").summary
    fccd(f"{words} --out two.h5 --ranks 2")

    assert (summary["points_indexed"], summary["grains"], summary["complete"]) == (24, 24, True)
    assert Path("one.csv").read_text() == Path("two.csv").read_text()
    truth = read_csv(scan / "truth.csv")
    strain = np.array([strain_of(row) for row in truth]).reshape(4, 6, 6)
    assert np.abs(stored("one.h5", "maps/strain_xz") - strain[..., 4]).max() < 0.3
    assert len(set(zip(stored("one.h5", "maps/grain").flat, (row["grain"] for row in truth), strict=True))) == 4
    grains = stored("one.h5", "grains")
    misses = (grains["strain_sample"] - strain.reshape(-1, 6)) / grains["strain_error_sample"]
    assert 0.6 < misses.std() < 1.6
    moduli = np.repeat([246.5 - 147.3, 2 * 124.7], 3)
    assert grains["stress_crystal"] == pytest.approx(moduli * grains["strain_crystal"])
    assert 3 in stored("one.h5", "maps/boundary")  # the simulator's twin
    assert Path("one_maps/ipf_z.png").read_bytes().startswith(b"\x89PNG")


def test_bad_images_are_recorded_in_their_places_and_a_lost_one_shifts_nothing(scan):
    copy_images(scan, [0, 1, 5, 6, 7])
    Path("images/image_00001.tif").write_bytes((scan / "image_00001.tif").read_bytes()[:100_000])
    tifffile.imwrite("images/image_00002.tif", np.full((512, 512), 1000, "u2"))
    tifffile.imwrite("images/image_00003.tif", np.full((512, 512), 65535, "u2"))
    tifffile.imwrite("images/image_00008.tif", np.full((512, 512), -1, "i4"))
    tifffile.imwrite("images/image_00009.tif", np.zeros((256, 256), "u2"))
    result = fccd(f"laue index images {NICKEL} --snake --out result.h5", status=3)

    expected = [[0, 4, 2, 3, np.nan, 0], [np.nan, np.nan, 4, 2, 0, 0]]
    assert np.array_equal(stored("result.h5", "maps/status")[:2], expected, equal_nan=True)
    assert "image_00001.tif" in result.summary["patterns"][1]["note"]
    assert len({len(row) for row in read_csv("result.csv")}) == 1


def test_positions_with_motor_errors_are_put_on_their_grid(scan):
    rows, columns = np.divmod(np.arange(24), 6)
    places = np.c_[100 - 2.5 * columns, 0.2 * rows] + np.random.default_rng(1).normal(0, 0.003, (24, 2))
    np.savetxt("xy.txt", np.c_[places[:, ::-1], np.ones(24), np.arange(24)], header="Y_um X_um current img")
    fccd(f"laue index {scan} --det {SMALL} --phase Ni --positions xy.txt --out table.h5")
    fccd(f"laue index {scan} {NICKEL} --out raster.h5")

    assert np.array_equal(stored("table.h5", "maps/strain_xx"), stored("raster.h5", "maps/strain_xx")[:, ::-1])


def test_stacks_and_compressed_files_give_the_same_peaks(scan):
    images = np.array([tifffile.imread(scan / f"image_0000{i}.tif") for i in range(3)])
    tifffile.imwrite("tiles.tif", images, tile=(96, 80), compression="zlib", bigtiff=True, photometric="minisblack")
    tifffile.imwrite("strips.tif", images.astype(">u2"), rowsperstrip=7, byteorder=">", photometric="minisblack")
    with h5py.File("stack.h5", "w") as file:
        file["entry/data/data"] = images
        file["turned"] = images.transpose(0, 2, 1)
    fccd(f"laue peaks {scan}/image_00002.tif --out plain.dat")

    for words in ("tiles.tif", "strips.tif", "stack.h5", "stack.h5 --dataset turned --transpose"):
        fccd(f"laue peaks {words} --frame 2 --out other.dat --overwrite")
        assert np.array_equal(table("other.dat"), table("plain.dat"))
    assert fccd(f"laue index stack.h5 tiles.tif {NICKEL} --out result.h5").summary["points_indexed"] == 6


def test_a_binned_region_of_34ide_takes_its_detector_and_position_from_the_file():
    """The geoN detector is that of SMALL without its tilts, at twice the resolution and with a margin."""
    fccd("laue simulate --det 70,256.5,256.5,0,0,0.3,512,512 --scan 1x1 --tilt 45 --out made")
    turn = -2 * np.pi / 3 / np.sqrt(3)  # takes x to z, y to x and z to y
    Path("geoN.xml").write_text(
        '<geoN><Detectors><Detector N="0"><Npixels>1044 1044</Npixels><size unit="mm">156.6 156.6</size>'
        f"<R>{turn} {turn} {turn}</R><P>0 0 70</P><ID>PE 1</ID></Detector></Detectors></geoN>"
    )
    with h5py.File("image.h5", "w") as file:
        file["entry1/data/data"] = tifffile.imread("made/image_00000.tif")[:, ::-1].T
        file["entry1/detector/ID"] = np.array([b"PE 1"])
        for name, value in {"startx": 10, "starty": 10, "binx": 2, "biny": 2}.items():
            file[f"entry1/detector/{name}"] = [value]
        for axis, value in zip("XYZ", [7.0, 1.0, 1.0], strict=True):
            file[f"entry1/sample/sample{axis}"] = [value]
    (pattern,) = fccd("laue index image.h5 --det geoN.xml --phase Ni --out result.h5").summary["patterns"]

    (truth,) = read_csv("made/truth.csv")
    assert misorientation(pattern["grains"][0]["ub"], ub_of(truth)) < 0.01
    assert pattern["grains"][0]["strain_sample"] == pytest.approx(strain_of(truth), abs=0.15)
    assert (pattern["x"], pattern["y"]) == pytest.approx((7, np.sqrt(2)))


def test_random_peaks_give_no_grain():
    random = np.random.default_rng(5)
    for number, count in enumerate([0, 1, 5, 30, 60, 120, 250, 500] * 3):
        np.savetxt(f"list{number}.dat", random.uniform(1, 2048, (count, 3)), header="X Y I", comments="")
    summary = fccd("laue index . --det 69,1050,1120,0.3,-0.2,0.08 --phase Ge,GaN --out result.h5").summary
    assert (summary["points"], summary["grains"]) == (24, 0)


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("a.cif", cif((5, 5, "five", 90, 90, 90), "P 1"), "a.cif, line 4"),
        ("a.cif", cif((5, 5, 5, 90, 90, 90), "Q 7"), "a.cif, line 8"),
        ("a.cif", cif((5, 5, 6, 90, 90, 90), "F m -3 m"), "a.cif, line 2"),
        ("a.cif", "data_a\n_cell_length_a 5\n_title 'open\n", "a.cif, line 3"),
        (
            "a.cif",
            cif((5,) * 3 + (90,) * 3, "P 1", "loop_\n_symmetry_equiv_pos_as_xyz\nx,y,z\nx,y\n"),
            "a.cif, line 12",
        ),
        ("a.det", "\n70, 260, 250, 0.3\n", "a.det, line 2"),
        ("a.det", "70, 260, 250, 0, 0, 0.3, 512, 512\n# kf_direction : X>0\n", "a.det, line 2"),
        (
            "a.det",
            '<geoN><Detectors>\n<Detector N="0">\n<Npixels>0 5</Npixels></Detector></Detectors></geoN>',
            "line 3",
        ),
        ("a.det", "<geoN>\n<Detectors\n", "a.det, line 3"),
        ("a.det", "70, 260, 250, 0, 0, 0.3, 2048, 2048\n", "is for 2048x2048"),
    ],
)
def test_a_bad_phase_or_geometry_is_refused_and_leaves_nothing(scan, name, text, complaint):
    Path(name).write_text(text)
    files = "--det a.det --phase Ni" if name == "a.det" else f"--det {SMALL} --phase a.cif"
    assert complaint in fccd(f"laue index {scan} {files} --out result.h5", status=2).log
    assert os.listdir() == [name]


def test_a_killed_scan_resumes_to_the_same_result(scan):
    copy_images(scan, range(10))
    job = Background(f"laue index images {NICKEL} --watch --out result.h5")
    wait_until(lambda: points_so_far("result.h5") == 10)
    job.process.send_signal(signal.SIGKILL)
    job.process.wait()
    copy_images(scan, range(10, 24))

    assert "another tolerance" in fccd(f"laue index images {NICKEL} --tolerance 0.2 --resume --out result.h5", 2).log
    assert fccd(f"laue index images {NICKEL} --resume --out result.h5").summary["points_resumed"] == 10
    fccd(f"laue index images {NICKEL} --out whole.h5")
    assert Path("result.csv").read_text() == Path("whole.csv").read_text()
    assert np.array_equal(stored("result.h5", "spots"), stored("whole.h5", "spots"))


@pytest.mark.usefixtures("_repeater")
def test_a_watched_file_is_read_only_when_complete_and_pvs_show_the_progress(scan):
    copy_images(scan, [])
    job = Background(f"laue index images {NICKEL} --watch --prefix LAUE: --ranks 2 --out result.h5")
    wait_until(lambda: "watching" in job.log)
    late, cut = ((scan / f"image_0000{number}.tif").read_bytes() for number in (0, 1))
    Path("images/image_00001.tif").write_bytes(cut[:5000])
    with open("images/image_00000.tif", "wb") as file:
        file.write(late[:8] + bytes(200_000) + late[200_008:])  # of full size, but its pixels are yet to come
        file.flush()
        copy_images(scan, range(2, 24))
        wait_until(lambda: epics.caget("LAUE:Laue1:PointsDone_RBV", timeout=10) == 22)
        assert epics.caget("LAUE:Laue1:PointsExpected_RBV") == 24
        file.seek(0)
        file.write(late)
    Path("images/image_00001.tif").write_bytes(cut)

    assert job.finish().summary["points_indexed"] == 24
    fccd(f"laue index {scan} {NICKEL} --out whole.h5")
    assert np.array_equal(stored("result.h5", "maps/strain_xx"), stored("whole.h5", "maps/strain_xx"))


def test_a_run_of_the_camera_is_indexed_while_it_is_taken():
    camera = "--geometry 960x960"
    fccd(f"emulate {camera} --scene dark --frames 20 --out dark.pcap")
    fccd(f"dark dark.pcap {camera} --out dark.h5")
    run = Receiver(f"acquire {camera} --dark dark.h5 --trigger external --out run.h5")
    Background(f"emulate {camera} --scene laue --fps 10 --frames 8 --faults pause@4=2 --to {run.address}")
    wait_until(Path("run.h5").exists)
    job = Background("laue index run.h5 --det 15,480.5,480.5,0,0,0.03 --phase Si --scan 20x20 --out result.h5")
    wait_until(lambda: points_so_far("result.h5") == 8)
    assert job.process.poll() is None
    run.process.send_signal(signal.SIGINT)

    summary = job.finish().summary
    assert (summary["points"], summary["points_indexed"], summary["grains_suspect"]) == (8, 8, 0)
