"""Plug-ins as users make them: built against an installed fccd, and run on files and on live frames."""

import os
import subprocess
import sys
from pathlib import Path

import harness
import numpy as np
import pytest
import tifffile
from beamline import Daemon
from features_file import Features, histogram
from harness import ROOT, Run, fccd, wait_until
from scipy import ndimage


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed fccd that has been moved since, with the example and the faulty plug-ins installed in it."""
    folder = tmp_path_factory.mktemp("installed")

    def cmake(*words):
        done = subprocess.run(["cmake", *words], capture_output=True, text=True, cwd=folder, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr

    cmake("--install", Path(harness.FCCD).parents[1], "--prefix", folder / "first")
    prefix = (folder / "first").rename(folder / "fccd")
    cmake("-S", ROOT / "tests/features/plugins", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    cmake("--build", "build")
    cmake("--install", "build", "--prefix", prefix)
    return prefix


@pytest.fixture(autouse=True)
def _the_installed_fccd(prefix, monkeypatch, tmp_path):
    monkeypatch.setattr(harness, "FCCD", str(prefix / "bin/fccd"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))


@pytest.fixture
def images():
    stack = np.random.default_rng(1).integers(0, 1000, (6, 30, 40), np.uint16)
    for number, image in enumerate(stack):
        tifffile.imwrite(f"{number}.tif", image)
    return stack


def spots(image, level):
    neighbours = ndimage.maximum_filter(image, footprint=[[1, 1, 1], [1, 0, 1], [1, 1, 1]])
    y, x = np.nonzero(((image > level) & (image > neighbours))[1:-1, 1:-1])
    return np.column_stack([x + 1, y + 1, image[y + 1, x + 1]])


def test_the_example_runs_on_files_with_its_flag_and_its_key(prefix, images):
    fccd("features . --kind spots,lbp --spots-level 900 --ranks 2 --out f.h5")
    result = Features()
    for number, image in enumerate(images):
        assert np.array_equal(result.rows("spots/places", number), spots(image, 900))
        assert result["spots/count"][number] == len(spots(image, 900)) > 0
    assert result["entry/parameters/spots_level"] == 900

    (Path("elsewhere")).mkdir()
    Path("elsewhere/mine.so").write_bytes((prefix / "lib/fccd/plugins/spots.so").read_bytes())
    Path("site.toml").write_text('[features]\nkind = "mine,lbp"\nspots_level = 900\n')
    fccd("features . --config site.toml --out key.h5", env=os.environ | {"FCCD_PLUGIN_PATH": "elsewhere"})
    result.assert_same(Features("key.h5"))
    usage = subprocess.check_output([harness.FCCD, "features", "--kind=elsewhere/mine.so", "--help"], text=True)
    assert "What a spot must exceed." in usage


@pytest.mark.parametrize("command", ["features . --out f.h5 --kind", "serve --emulate --plugins"])
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent", "there is no plug-in absent.so"),
        ("./absent.so", "absent.so cannot be loaded"),
        ("later", "interface version 999, and this fccd has 1. Build it again"),
        ("{}/lib/libfccd.so", "is not a plug-in"),
        ("faulty --faulty-refuse", "faulty cannot start: these settings are no good"),
        ("spots --spots-level -1", "--spots-level must be a number from 0 to 1e9"),
    ],
)
def test_a_plugin_that_cannot_start_is_refused_before_any_work(prefix, command, words, cause):
    log = fccd(f"{command} {words.format(prefix)}", 2).log
    assert cause in log
    assert "listening" not in log
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("throw", "out of cheese"), ("throw_int", "it threw something"), ("too_many", "it gave 2 values")],
)
def test_a_failure_on_files_names_the_image_and_keeps_those_before(images, fault, cause):
    assert (
        f"faulty failed on ./3.tif: {cause}"
        in fccd(f"features . --kind faulty --faulty-fault {fault} --out f.h5", 1).log
    )
    assert np.array_equal(Features()["faulty/total"], images[:3].sum(axis=(1, 2)))
    assert not Features()["complete"]


def acquire(daemon, writer, frames):
    """A run, which must be stored whole."""
    daemon.set("cam1", ImageMode="Multiple", NumImages=frames, AcquirePeriod=0.005)
    daemon.set(writer, FileWriteMode="Single", AutoSave="Yes")
    daemon["cam1:Acquire"] = 1
    wait_until(lambda: daemon[f"{writer}:Capture_RBV"] == "Done")
    run = Run(daemon[f"{writer}:FullFileName_RBV"])
    assert (run.books, run.complete, daemon["Status1:State_RBV"]) == ((frames, 0, 0), True, "Idle")
    return run


@pytest.mark.usefixtures("_repeater")
def test_live_results_are_pvs_and_are_stored():
    daemon = Daemon("--emulate --ranks 2 --plugins spots,lbp --spots-level 50 --dark-frames 20")
    assert daemon["Spots:Level_RBV"] == 50
    daemon["Dark1:Take"] = 1
    daemon["Spots:Level"] = 70
    run = acquire(daemon, "Sparse1", 20)
    frames = run.images()
    assert (daemon["Spots:FramesProcessed_RBV"], daemon["Spots:FramesSkipped_RBV"]) == (20, 0)
    assert daemon["Spots:Out:Count"] == len(spots(frames[-1], 70)) > 0
    assert np.array_equal(daemon["Spots:Out:Places"].reshape(-1, 3), spots(frames[-1], 70))
    assert np.allclose(daemon["Lbp:Out:Histogram"], histogram(frames[-1]))
    stored = Features(daemon["Spots:FullFileName_RBV"])
    assert np.array_equal(stored["frame"], run.number)
    assert stored["spots/count"].tolist() == [len(spots(frame, 70)) for frame in frames]
    assert stored["complete"]
    assert fccd(f"view --attach {daemon.prefix} --screenshot view.png").summary["pictures"] > 0
    daemon.stop()


@pytest.mark.usefixtures("_repeater")
def test_no_fault_of_a_plugin_costs_a_live_run_its_data():
    daemon = Daemon("--emulate --plugins faulty,lbp")
    for fault, frames, state, message in [
        ("throw", 10, "Error", "out of cheese"),
        ("throw_int", 10, "Error", "no std::exception"),
        ("slow", 20, "Idle", ""),
        ("none", 10, "Idle", ""),  # it starts while the slow one is still in its last call
        ("hang", 150, "Error", "in one call"),
        ("none", 10, "Error", "still busy"),
    ]:
        daemon["Faulty:Fault"] = fault
        acquire(daemon, "HDF1", frames)
        assert (daemon["Faulty:State_RBV"], daemon["Lbp:FramesProcessed_RBV"]) == (state, frames)
        assert message in daemon["Faulty:Message_RBV"]
        assert daemon.severity("Faulty:State_RBV") == (2 if state == "Error" else 0)
        done, skipped = daemon["Faulty:FramesProcessed_RBV"], daemon["Faulty:FramesSkipped_RBV"]
        if fault == "none":
            assert done == (frames if state == "Idle" else 0)
        else:
            stored = Features(daemon["Faulty:FullFileName_RBV"])
            assert (done + skipped, stored["images"], stored["complete"]) == (frames, done, False)
    daemon.stop()


def test_the_installed_python_module_and_completion_work_where_they_were_moved(prefix):
    if harness.SANITIZED:
        pytest.skip("a plain Python cannot load a build with sanitizers")
    packages = next(prefix.glob("lib/python3*/site-packages"))
    script = "import fccd; print(fccd.emulate(geometry='960x2', frames=3, out='x.pcap')['frames'])"
    script += "; print(open('/proc/self/maps').read())"
    printed = subprocess.check_output([sys.executable, "-c", script], env={"PYTHONPATH": str(packages)}, text=True)
    assert printed.startswith("3\n")
    assert f"{prefix}/lib/libfccd.so" in printed

    for typed, offered in (
        ("volume al", "align"),
        ("xpcs run.h5 --qmap-", "--qmap-order"),
        ("replay --storage d", "dense"),
    ):
        words = f"COMP_WORDS=({prefix}/bin/fccd {typed}); COMP_CWORD={len(typed.split())}"
        script = f"source {prefix}/share/bash-completion/completions/fccd; {words}; _fccd; echo ${{COMPREPLY[*]}}"
        assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered
