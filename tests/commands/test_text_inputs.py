"""Every text input as people save it, anywhere and in any locale: the clean result, or a message with the cause."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from beamline import Daemon
from harness import FCCD, fccd
from laue_reference import DIAMOND, cif
from mosaic_scenes import cut, tissue

DET = "70,260,250,0.3,-0.2,0.3,512,512"
GEON = """<?xml version="1.0" encoding="UTF-8" ?>
<geoN>
  <Detectors Ndetectors="1">
    <Detector N="0">
      <Npixels>512 512</Npixels>
      <size unit="mm">153.6 153.6</size>
      <R unit="radian">-1.2 -1.21 -1.22</R>
      <P unit="mm">2.5 3.5 70.5</P>
    </Detector>
  </Detectors>
</geoN>
"""
BIAS = "".join(f"8200 {2 * line:04x}\n8201 {line % 4 << 14 | 0xABC:04x}\n8001 0102\n" for line in range(20))
POINTS = [(10.5, 12, 11, 10), (200, 20.25, 198.5, 22), (15, 150, 17, 149.5), (180.5, 160, 181, 158)]

# The file's name, its clean text unless `samples` makes it, and a command that reads it as {}.
FORMATS = {
    "site.toml": (
        'geometry = "960x2"\n[emulate]\nframes = 2\noccupancy = 0.25\nscene = "hits"\n',
        "emulate --config {} --out result.pcap",
    ),
    "bias.txt": ("# bias\n" + BIAS, "camera load --bias {}"),
    "ge.det": (None, "laue peaks scan/image_00000.tif --det {} --out result.cor"),
    "geoN.xml": (GEON, "laue peaks scan/image_00000.tif --det {} --out result.cor"),
    "peaks.cor": (None, "laue index {} --phase Ge --out result.h5"),
    "peaks.fit": (None, "laue index {} --phase Ge --out result.h5"),
    "peaks.dat": (None, f"laue index {{}} --det {DET} --phase Ge --out result.h5"),
    "Ge.cif": (
        cif((5.6575, 5.6575, 5.6575, 90, 90, 90), "F d -3 m", DIAMOND.replace("X", "Ge")),
        "laue index peaks.cor --phase {} --out result.h5",
    ),
    "positions.csv": (
        "x,y\n1,2.25\n3,2.25\n",
        f"laue index scan --det {DET} --phase Ge --positions {{}} --out result.h5",
    ),
    "tiles.txt": (
        "# tiles\ndim = 2\n0.tif; ; (0.0, 0.0)\n1.tif; ; (217.5, 1.5)\n",
        "mosaic {} --method none --positions-only --out result.zarr",
    ),
    "pins.csv": (
        "first,second,dx,dy\n0.tif,1.tif,200.5,3.25\n",
        "mosaic tiles.txt --pins {} --positions-only --out result.zarr",
    ),
    "landmarks.csv": (
        "".join('"Pt-{}","true","{}","{}","{}","{}"\n'.format(i, *row) for i, row in enumerate(POINTS)),
        "warp 0.tif --points {} --degree 1 --out result.tif",
    ),
}


def table(separator):
    """As a spreadsheet saves the columns. Comments are left alone."""
    return lambda text: re.sub(r"(?m)^[^#].*", lambda line: re.sub(r", *| +", separator, line[0]), text)


def with_commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text)


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: text.replace("\n", "\n\n \t\n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").rstrip("\n"),
    "upper case": lambda text: re.sub(r"\w+", lambda word: word[0].upper() if word[0] != "tif" else "tif", text),
    "tabs": table("\t"),
    "semicolons": table(";"),
    "empty cells": lambda text: table(";")(text).replace("\n", ";;\n"),
    "decimal commas": lambda text: with_commas(table(";")(text)),
    "tabs and decimal commas": lambda text: with_commas(table("\t")(text)),
    "utf-16": lambda text: text.encode("utf-16"),
}
TABLES_ONLY = ["tabs", "semicolons", "empty cells", "tabs and decimal commas"]
NOT_TABLES = ["site.toml", "geoN.xml", "Ge.cif", "tiles.txt"]
# What is said of a file that is not read. Every other one gives the clean result.
REFUSED = {
    **{(name, "utf-16"): "UTF-8" for name in FORMATS},
    **{
        (name, form): "decimal"
        for name in set(FORMATS) - {"bias.txt", "landmarks.csv"}
        for form in ("decimal commas", "tabs and decimal commas")
    },
    ("site.toml", "cr"): r"after '\r'",
    ("site.toml", "decimal commas"): "saw ','",
    ("geoN.xml", "upper case"): "no geoN/Detectors",
    ("Ge.cif", "decimal commas"): "must be a number",
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    fccd(f"laue simulate --det {DET} --phase Ge --scan 2x1 --grains 1 --out scan", cwd=folder)
    fccd(f"laue index scan/image_00000.tif --det {DET} --phase Ge --lauetools lists --out lists.h5", cwd=folder)
    for path in (folder / "lists").iterdir():
        path.rename(folder / f"peaks{path.suffix}")
    shutil.copy(folder / "scan/detector.det", folder / "ge.det")
    for number, tile in enumerate(cut(tissue(300, 600), (2, 1)).tiles):
        tifffile.imwrite(folder / f"{number}.tif", tile)
    for name, (text, _) in FORMATS.items():
        if text:
            (folder / name).write_text(text)
    command = [FCCD, "emulate", "--geometry=960x2", "--powered", "--control=127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as camera:
        (folder / "camera.toml").write_text(f'control = "{camera.stderr.readline().split()[2]}"')
        yield folder
        camera.terminate()
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    """German has a decimal comma, and in Turkish the capital of i is not I."""
    folder = tmp_path_factory.mktemp("locales")
    names = [f"{language}.UTF-8" for language in ("de_DE", "tr_TR")]
    try:
        for name in names:
            subprocess.run(["localedef", "-i", name[:5], "-f", "UTF-8", folder / name], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("localedef cannot make the German and Turkish locales; Debian has them in the package locales")
    return [os.environ | {"LOCPATH": str(folder), "LC_ALL": name} for name in ("C", *names)]


def outcome(name, folder, **options):
    """All that the command made of the file, which is named by its full path, or else its error."""
    words = [str(folder / name) if word == "{}" else word for word in FORMATS[name][1].split()]
    words += ["--config=camera.toml"] if words[0] == "camera" else ["--overwrite"]
    done = subprocess.run([FCCD, *words, "--json"], cwd=folder, capture_output=True, timeout=60, **options)
    summary = json.loads(done.stdout.replace(bytes(folder), b""))
    if "error" in summary:
        assert done.returncode == 2
        # The camera is on, so it refuses a file only after that has passed every check.
        return {} if "bias or clocks are on" in summary["error"] else summary["error"]
    written = folder / words[words.index("--out") + 1]
    if written.suffix == ".pcap":
        summary["written"] = written.read_bytes()[-2000:]
    elif written.suffix in (".cor", ".tif"):
        summary["written"] = written.read_text() if written.suffix == ".cor" else np.sum(tifffile.imread(written))
    return {key: value for key, value in summary.items() if not re.search("second|peak_memory|mib|bytes", key)}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_as_it_is_saved_gives_the_clean_result_or_names_the_cause(samples, name):
    clean, text = outcome(name, samples), (samples / name).read_text()
    assert isinstance(clean, dict), clean
    folder = Path(shutil.copytree(samples, "Messung für Zoë, 2. Tag (été)")).absolute()
    assert outcome(name, folder) == clean
    for form, save in SAVED.items():
        if name in NOT_TABLES and form in TABLES_ONLY:
            continue
        saved = with_commas(text) if name in NOT_TABLES and form == "decimal commas" else save(text)
        (folder / name).write_bytes(saved if isinstance(saved, bytes) else saved.encode())
        found = outcome(name, folder)
        if cause := REFUSED.get((name, form)):
            assert name in found, (form, found)
            assert cause in found, (form, found)
        else:
            assert found == clean, form


@pytest.mark.parametrize("name", FORMATS)
def test_no_result_depends_on_the_locale(samples, locales, name):
    plain, *others = (outcome(name, samples, env=environment) for environment in locales)
    assert isinstance(plain, dict), plain
    assert others == [plain, plain]


@pytest.mark.usefixtures("_repeater")
def test_the_viewer_does_not_bring_its_locale_into_the_daemon(locales, tmp_path):
    for environment in locales[1:]:
        unseen = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(tmp_path)}
        daemon = Daemon("--emulate --gui --exposure 0.0025", env=environment | unseen)
        daemon.set("HDF1", FileWriteMode="Single", AutoSave="Yes", FileName=environment["LC_ALL"])
        daemon["cam1:Acquire"] = 1
        assert (daemon.message, daemon["Status1:PacketsIncomplete_RBV"]) == ("1 frame, whole", 0)
        assert fccd(f"info {daemon['HDF1:FullFileName_RBV']}").summary["parameters"]["exposure"] == 0.0025
        daemon.stop()
