"""Real patterns against their reference answers. Only these can prove the conventions."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import fccd
from laue_reference import SYMMETRY, Case, diamond_spots, misorientation, nearest, table, unpack
from scipy.spatial import KDTree

LISTS = ["ge_image", "ge_marccd", "gan_on_si", "moo3", "sic_4h", "uo2_poly"]


def index(words):
    (pattern,) = fccd(f"laue index {words} --out result.h5 --overwrite").summary["patterns"]
    return pattern["grains"]


def assert_finds_the_reference(case, grains):
    for reference in case.grains:
        same_phase = [grain for grain in grains if grain["phase"] == reference["phase"]]
        grain, angle = nearest(same_phase, reference["UB"], SYMMETRY[case.rules[reference["phase"]]])
        assert angle < 0.03
        assert grain["spots"] >= 0.9 * reference["spots_indexed"]
        if case.folder.name != "moo3":
            for frame in ("strain_lab", "strain_sample"):
                assert grain[frame] == pytest.approx(reference[frame], abs=max(0.1, 2 * reference["strain_sigma_max"]))
    assert len(grains) == len(case.grains) or case.folder.name == "uo2_poly"


@pytest.mark.parametrize("name", LISTS)
def test_every_reference_grain_is_found_with_its_strain(reference_data, name):
    case = Case(reference_data, name)
    assert_finds_the_reference(case, index(f"{case.peak_file} --phase {case.phases} --energy {case.energy}"))


@pytest.mark.parametrize("name", ["gan_on_si", "sic_4h", "uo2_poly"])
def test_the_built_in_phases_find_them_too(reference_data, name):
    case = Case(reference_data, name)
    assert_finds_the_reference(case, index(f"{case.peak_file} --phase {','.join(case.rules)} --energy {case.energy}"))


@pytest.mark.parametrize("name", ["ge_marccd", "gan_on_si"])
def test_the_triplet_search_finds_them_too(reference_data, name):
    case = Case(reference_data, name)
    assert_finds_the_reference(case, index(f"{case.peak_file} --phase {case.phases} --method triplets"))


@pytest.mark.parametrize("name", LISTS)
def test_angles_are_those_of_lauetools(reference_data, name):
    case = Case(reference_data, name)
    fccd(f"laue peaks {case.peak_file} --out copy.cor")
    ours, theirs = (rows[np.lexsort(rows[:, 2:4].T)] for rows in (table("copy.cor"), table(case.peak_file)))
    assert np.abs(ours[:, :2] - theirs[:, :2]).max() < 1e-5


@pytest.mark.parametrize("profile", ["gaussian", "pearson"])
def test_the_peaks_of_the_germanium_image(reference_data, profile):
    case = Case(reference_data, "ge_image")
    image = unpack(case.folder / "ge.tif.xz")
    fccd(f"laue peaks {image} --profile {profile} --out ge.dat")
    fccd(f"laue peaks {image} --profile {profile} --fit-threads 3 --out threads.dat")

    found = table("ge.dat")[:, :2]
    assert (KDTree(found).query(table(case.peak_file)[:, 2:4])[0] < 0.1).sum() >= 178
    spots = diamond_spots(case.grains[0]["UB"], 5.6575, case.geometry, (5, 40))
    assert (KDTree(spots).query(found)[0] > 2).sum() <= 10
    assert Path("threads.dat").read_text() == Path("ge.dat").read_text()


def test_the_whole_chain_finds_one_unstrained_grain(reference_data):
    case = Case(reference_data, "ge_image")
    image = unpack(case.folder / "ge.tif.xz")
    (grain,) = index(f"{image} --det {case.det} --phase Ge --energy 5,28 --lauetools text")

    assert misorientation(grain["ub"], case.grains[0]["UB"]) < 0.03
    assert grain["residual_px"] <= 0.25
    assert max(np.abs(grain[f"strain_{frame}"]).max() for frame in ("crystal", "lab", "sample")) <= 0.1
    assert 0.02 < max(grain["strain_error_crystal"]) < 0.06
    for again in ("text/ge.cor", "text/ge_g0.fit", f"text/ge.dat --det {case.det}"):
        assert index(f"{again} --phase Ge --energy 5,28")[0]["strain_lab"] == pytest.approx(
            grain["strain_lab"], abs=0.002
        )


@pytest.mark.parametrize("name", ["ge_image", "ge_marccd"])
@pytest.mark.parametrize("sign", [1, -1])
def test_calibration_from_a_rough_start(reference_data, name, sign):
    case = Case(reference_data, name)
    start = ",".join(map(str, case.geometry + sign * np.array([1, 10, -10, 0.3, 0.3, 0])))
    fitted = fccd(
        f"laue calibrate {case.peak_file} --det {start} --phase Ge --energy {case.energy} --out a.det"
    ).summary

    errors = np.array([fitted[key] for key in ("dd", "xcen", "ycen", "xbet", "xgam")]) - case.geometry[:5]
    assert (np.abs(errors) < [0.01, 0.2, 0.2, 0.02, 0.02]).all()
    assert fitted["residual_px"] < 0.45
    assert np.abs(index(f"{case.peak_file} --det a.det --phase Ge --energy {case.energy}")[0]["strain_lab"]).max() < 0.1


def test_lauetools_own_files_give_its_published_strain(reference_data):
    case = Case(reference_data, "ge_marccd")
    for words in (f"{case.folder}/Ge0001.dat --det {case.folder}/Ge0001.det", f"{case.folder}/Ge0001_strain.fit"):
        (grain,) = index(f"{words} --phase Ge")
        assert grain["spots"] == 83
        assert grain["residual_px"] == pytest.approx(0.401, abs=0.002)
        assert grain["strain_sample"] == pytest.approx(case.answers["published"]["strain_sample"], abs=0.011)


def test_phases_that_differ_only_in_scale_are_flagged(reference_data):
    (grain,) = index(f"{Case(reference_data, 'ge_marccd').peak_file} --phase Ge,Si")
    assert grain["doubts"] == "ambiguous_phase"


def test_the_examples_of_a_geon_file(reference_data):
    Path("three.dat").write_text("peak_X peak_Y peak_Isub\n1 1 3\n1024.5 1024.5 2\n2048 501 1\n")
    words = f"laue peaks three.dat --det {reference_data}/laue/geometry/geoN_34ide.xml --out three.cor"
    assert "choose one with --detector" in fccd(words, status=2).log
    fccd(f"{words} --detector 0")

    two_theta, chi = np.radians(table("three.cor")[:, :2].T)
    normals = np.c_[np.cos(two_theta / 2) * np.sin(chi), np.cos(two_theta / 2) * np.cos(chi), -np.sin(two_theta / 2)]
    expected = [
        (-0.2138326, 0.5497680, -0.8074842),
        (0.0038481, 0.7280095, -0.6855563),
        (-0.1672220, 0.8226108, -0.5434596),
    ]
    assert np.abs(normals - expected).max() < 1e-6


def test_each_format_gives_the_peaks_of_its_pixels(reference_data):
    """The pixels are taken by their published offsets and hashes, and saved as reals with the mask as NaN."""
    folder = reference_data / "laue/formats"
    for name, facts in json.loads((folder / "expected.json").read_text()).items():
        file, offset = unpack(folder / name), facts["data_offset"]
        for number, region in enumerate(facts.get("regions", [facts])):
            pixels = np.fromfile(file, region["dtype"], region["width"] * region["height"], offset=offset)
            offset += pixels.nbytes
            assert hashlib.sha256(pixels).hexdigest() == region["sha256_pixels_le"]
            valid = pixels >= (0 if "pilatus" in name else 1)
            tifffile.imwrite("plain.tif", np.where(valid, pixels, np.nan).astype("f4").reshape(region["height"], -1))

            ours = fccd(f"laue peaks {file} --region {number} --max-peaks 40 --out a.dat --overwrite").summary
            plain = fccd("laue peaks plain.tif --max-peaks 40 --out b.dat --overwrite").summary
            assert ours | {"file": ""} == plain | {"file": ""}
            assert np.array_equal(table("a.dat"), table("b.dat"))
