"""Usage, settings files, and the commands that only report."""

import subprocess
from pathlib import Path

import h5py
import pytest
from harness import FCCD, ROOT, STRIP, fccd


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("replay", "CAPTURE is required"),
        ("replay x.pcap --out run.h5", "needs --geometry"),
        ("replay x.pcap --geometry 92x960 --out run.h5", "COLUMNSxROWS"),
        ("replay x.pcap --geometry 960x92 --storage raw --out run.h5", "x.pcap: No such file"),
        ("replay x.pcap --sigma -1", "from 0 to 1000"),
        ("acquire --geometry 960x92 --storage raw --listen camera --out run.h5", "IPv4 address and a port"),
        ("acquire --geometry 960x92 --storage raw --listen 127.0.0.1:0 --ring-mib 1000000 --out run.h5", "too much"),
        ("emulate --geometry 960x92", "either --to"),
        ("info none.h5", "none.h5: No such file"),
        ("info none.h5 --config none.toml", "none.toml does not exist"),
    ],
)
def test_bad_usage_is_status_2_with_the_cause(words, cause):
    assert cause in fccd(words, 2).log
    assert not list(Path().iterdir())


@pytest.mark.usefixtures("lit")
def test_flags_override_the_settings_file_and_both_reach_the_metadata():
    Path("site.toml").write_text('geometry = "960x92"\ndark = "dark.h5"\nsigma = 3\nframes = 5\n')
    fccd("replay lit.pcap --config site.toml --sigma 6 --out run.h5 --ranks 2")
    summary = fccd("info run.h5").summary
    assert (summary["frames"], summary["parameters"]["sigma"], summary["complete"]) == (5, 6, True)


@pytest.mark.usefixtures("lit")
def test_damaged_and_later_files_are_named_as_such():
    fccd(f"replay lit.pcap {STRIP} --out run.h5")
    assert "not a run file" in fccd("export dark.h5 --to tiff --out x.tif", 2).log
    with h5py.File("run.h5", "r+") as file:
        file["entry/data/index"][5] = 10**9
    assert "run.h5 is damaged" in fccd("export run.h5 --to tiff --out x.tif", 2).log
    assert not list(Path().glob("x.tif*"))
    with h5py.File("run.h5", "r+") as file:
        file["entry/format_version"][()] = 2
    assert "newer fccd" in fccd("info run.h5", 2).log


def test_doctor_gives_a_cure_with_each_problem_and_cleans_up():
    summary = fccd("doctor --listen 127.9.9.9:49201").summary
    checks = [summary[name] for name in ("socket_buffer", "mtu", "priority", "simd", "disk_space", "disk_speed")]
    assert all(check["found"] and check["ok"] != bool(check["remedy"]) for check in checks)
    assert summary["problems"] == sum(not check["ok"] for check in checks)
    assert not summary["mtu"]["ok"]
    assert not list(Path().iterdir())


def test_the_reference_page_is_current():
    assert subprocess.check_output([FCCD, "reference"], text=True) == (ROOT / "docs/reference.md").read_text()
