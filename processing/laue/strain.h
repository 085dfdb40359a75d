#pragma once

#include <optional>

#include "processing/laue/refinement.h"

namespace fccd::laue {

/// Elastic constants in the crystal frame, in GPa, in Voigt's notation.
struct Stiffness {
    std::array<Tensor, 6> rows{};

    /// 3 numbers are C11 C12 C44 (cubic); 5 are C11 C12 C13 C33 C44 (hexagonal); 9 are C11 C12 C13 C22 C23
    /// C33 C44 C55 C66; 21 are the upper triangle by rows, and 36 the whole. Throws InputError.
    [[nodiscard]] static Stiffness parse(std::string_view text, const Phase& phase);

    /// In MPa for a strain in 1e-3.
    [[nodiscard]] Tensor stress(const Tensor& strain) const;
};

struct Mechanics {
    Mat33 to_sample{};
    std::optional<Stiffness> stiffness{};
    /// Whether to add the dilatation that leaves no stress along the surface normal.
    bool free_surface = false;
};

/// Sets the grain's UB, and its strains and stresses as far as they are known.
void set_strain(const Refinement& refinement, const Phase& phase, const Mechanics& mechanics, Grain& grain);

[[nodiscard]] double von_mises(const Tensor& stress);

}  // namespace fccd::laue
