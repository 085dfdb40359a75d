#pragma once

#include <functional>
#include <string>
#include <vector>

#include "processing/io/text_file.h"
#include "processing/laue/algebra.h"

namespace fccd::laue {

/// A crystal structure, as far as Laue patterns show it.
struct Phase {
    struct Atom {
        Vec3 place;
        double electrons;
    };

    std::string name;
    /// The CIF that it was read from.
    std::string definition;
    /// From (h, k, l) to 1/Å, with a* along x and b* in the xy plane. These axes are the *lattice frame*.
    Mat33 b0;
    /// From the lattice frame to the *crystal frame*, which has a along x and b in the xy plane.
    Mat33 to_crystal;
    /// The proper rotations of the Laue class, in the lattice frame.
    std::vector<Mat33> rotations;
    bool cubic = false;
    /// All those of one cell. Empty if the file has none.
    std::vector<Atom> atoms;
    /// Whether the space group extinguishes a reflection.
    std::function<bool(const std::array<int, 3>&)> is_absent;
};

/// Throws InputError with the line.
[[nodiscard]] Phase parse_cif(const TextFile& file);

/// From a list of CIF files and built-in names, separated by commas.
[[nodiscard]] std::vector<Phase> load_phases(std::string_view list);

/// a, b, c, α, β and γ of the cell whose reciprocal axes are the columns of `reciprocal`.
[[nodiscard]] std::array<double, 6> cell_of(const Mat33& reciprocal);

}  // namespace fccd::laue
