"""Laue geometry in NumPy, straight from its definitions, and the real patterns with their answers."""

import csv
import itertools
import json
import lzma
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

# Groups without atoms whose extinctions are the rules of the answers, and the atom that makes a diamond lattice.
GROUPS = {"fcc": "F m -3 m", "diamond": "F d -3 m", "P63mc": "P 63 m c", "none": "P m m m"}
DIAMOND = "loop_\n_atom_site_label\n_atom_site_fract_x\n_atom_site_fract_y\n_atom_site_fract_z\nX1 0 0 0\n"
CELL_TAGS = ["length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma"]
SYMMETRY = {"fcc": "O", "diamond": "O", "P63mc": "D6", "none": "D2"}
COMPONENTS = ["xx", "yy", "zz", "yz", "xz", "xy"]


def cif(cell, group, more=""):
    lines = [f"_cell_{tag} {value}" for tag, value in zip(CELL_TAGS, cell, strict=True)]
    return "\n".join(["data_test", *lines, f"_symmetry_space_group_name_H-M '{group}'", more])


def unpack(path):
    Path(path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    return path.stem


class Case:
    def __init__(self, reference_data, name):
        self.folder = reference_data / "laue" / name
        self.answers = json.loads((self.folder / "expected.json").read_text())
        self.peak_file = self.folder / self.answers["peak_file"]
        self.grains = self.answers["reference"]["grains"]
        self.rules = {phase["name"]: phase["reflection_rule"] for phase in self.answers["phases"]}
        *self.geometry, self.columns, self.rows = self.answers["calibration"].values()
        self.det = ",".join(map(str, [*self.geometry, self.rows, self.columns]))
        for phase in self.answers["phases"]:
            rule = phase["reflection_rule"]
            atoms = DIAMOND.replace("X", phase["name"]) if rule == "diamond" else ""
            Path(phase["name"] + ".cif").write_text(cif(phase["lattice"], GROUPS[rule], atoms))
        self.phases = ",".join(name + ".cif" for name in self.rules)
        self.energy = "{},{}".format(*self.answers["energy_keV"])


def rotation_of(ub):
    left, _, right = np.linalg.svd(np.array(ub))
    return Rotation.from_matrix(left @ right)


def misorientation(first, second, group="O"):
    between = rotation_of(first).inv() * rotation_of(second) * Rotation.create_group(group)
    return np.degrees(between.magnitude().min())


def nearest(grains, ub, group="O"):
    """The grain that is nearest to `ub`, and its angle."""
    return min(((grain, misorientation(grain["ub"], ub, group)) for grain in grains), key=lambda pair: pair[1])


def diamond_spots(ub, side, geometry, band):
    """X and Y of every allowed reflection of a diamond lattice, on or off the detector."""
    distance, xcen, ycen, beta, gamma, pixel = geometry
    beta, gamma = np.radians([beta, gamma])
    hkl = np.array(list(itertools.product(range(-37, 38), repeat=3)))
    hkl = hkl[(hkl % 2 == 1).all(1) | ((hkl % 2 == 0).all(1) & (hkl.sum(1) % 4 == 0))]
    q = hkl @ np.transpose(ub) / side
    q = q[q[:, 0] < 0]
    energy = 12.398419843 * (q**2).sum(1) / (-2 * q[:, 0])
    q = q[(energy >= band[0]) & (energy <= band[1])]
    rays = [1, 0, 0] - 2 * q[:, :1] * q / (q**2).sum(1, keepdims=True)
    normal, u, v = np.array([[np.sin(beta), 0, np.cos(beta)], [0, -1, 0], [np.cos(beta), 0, -np.sin(beta)]])
    rays = rays[rays @ normal > 0]
    points = distance * rays / (rays @ normal)[:, None] / pixel
    axes = np.array([u * np.cos(gamma) - v * np.sin(gamma), u * np.sin(gamma) + v * np.cos(gamma)])
    return points @ axes.T + [xcen, ycen]


def table(path):
    """The rows of a .dat, .cor or .fit file."""
    rows = [line for line in Path(path).read_text().splitlines()[1:] if line.strip() and not line.startswith("#")]
    return np.array([row.split() for row in rows], float)


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def ub_of(row):
    return np.array([float(row[f"ub_{i}{j}"]) for i in "123" for j in "123"]).reshape(3, 3)


def strain_of(row):
    return np.array([float(row[f"strain_sample_{component}"]) for component in COMPONENTS])
