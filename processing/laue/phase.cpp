#include "processing/laue/phase.h"

#include <algorithm>

#include "processing/core/text.h"

namespace fccd::laue {
namespace {

namespace fs = std::filesystem;

struct Structure {
    std::string_view group;
    /// Rows of a CIF loop, in which A and B stand for the two elements.
    std::string_view sites;
};

constexpr Structure fcc{"F m -3 m", "A 0 0 0"};
constexpr Structure bcc{"I m -3 m", "A 0 0 0"};
constexpr Structure diamond{"F d -3 m:1", "A 0 0 0"};
constexpr Structure hcp{"P 63/m m c", "A 0.3333 0.6667 0.25"};
constexpr Structure zincblende{"F -4 3 m", "A 0 0 0\nB 0.25 0.25 0.25"};
constexpr Structure rock_salt{"F m -3 m", "A 0 0 0\nB 0.5 0.5 0.5"};
constexpr Structure fluorite{"F m -3 m", "A 0 0 0\nB 0.25 0.25 0.25"};
constexpr Structure wurtzite{"P 63 m c", "A 0.3333 0.6667 0\nB 0.3333 0.6667 0.38"};
constexpr Structure corundum{"R -3 c:H", "A 0 0 0.3522\nB 0.3063 0 0.25"};
constexpr Structure quartz{"P 32 2 1", "A 0.4697 0 0.6667\nB 0.4135 0.2669 0.7858"};
constexpr Structure white_tin{"I 41/a m d:1", "A 0 0 0"};
/// Its layers are so nearly ideal that a model without charges would lose reflections that are seen.
constexpr Structure polytype_4h{"P 63 m c", ""};

struct BuiltIn {
    std::string_view name;
    Structure structure;
    double a;
    /// 0 for a cubic cell.
    double c = 0;
    /// Empty where the name is the one element.
    std::string_view first{};
    std::string_view second{};
};

// clang-format off
constexpr auto built_ins = std::to_array<BuiltIn>({
    {"Si", diamond, 5.4309}, {"Ge", diamond, 5.6575}, {"diamond", diamond, 3.5668, 0, "C"},
    {"Al", fcc, 4.0495}, {"Ni", fcc, 3.5238}, {"Cu", fcc, 3.6149}, {"Ag", fcc, 4.0857}, {"Au", fcc, 4.0782},
    {"Pt", fcc, 3.9236}, {"austenite", fcc, 3.59, 0, "Fe"},
    {"Fe", bcc, 2.8665}, {"Cr", bcc, 2.8846}, {"Nb", bcc, 3.3004}, {"Mo", bcc, 3.147}, {"Ta", bcc, 3.303},
    {"W", bcc, 3.1652},
    {"Mg", hcp, 3.2094, 5.2108}, {"Ti", hcp, 2.9506, 4.6835}, {"Zn", hcp, 2.665, 4.947}, {"Zr", hcp, 3.2316, 5.1475},
    {"Sn", white_tin, 5.8318, 3.1819},
    {"GaAs", zincblende, 5.6533, 0, "Ga", "As"}, {"InP", zincblende, 5.8687, 0, "In", "P"},
    {"CdTe", zincblende, 6.481, 0, "Cd", "Te"},
    {"MgO", rock_salt, 4.212, 0, "Mg", "O"}, {"NaCl", rock_salt, 5.6402, 0, "Na", "Cl"},
    {"UO2", fluorite, 5.47, 0, "U", "O"}, {"CeO2", fluorite, 5.411, 0, "Ce", "O"},
    {"GaN", wurtzite, 3.189, 5.185, "Ga", "N"}, {"AlN", wurtzite, 3.112, 4.982, "Al", "N"},
    {"ZnO", wurtzite, 3.2495, 5.2069, "Zn", "O"}, {"4H-SiC", polytype_4h, 3.073, 10.053},
    {"Al2O3", corundum, 4.759, 12.991, "Al", "O"}, {"quartz", quartz, 4.9134, 5.4052, "Si", "O"},
});
// clang-format on

std::string cif_of(const BuiltIn& phase) {
    const bool hexagonal = phase.c > 0 && !phase.structure.group.starts_with('I');
    std::string text = std::format(
        "data_{0}\n_cell_length_a {1}\n_cell_length_b {1}\n_cell_length_c {2}\n_cell_angle_alpha 90\n"
        "_cell_angle_beta 90\n_cell_angle_gamma {3}\n_space_group_name_H-M_alt '{4}'\n",
        phase.name, phase.a, phase.c > 0 ? phase.c : phase.a, hexagonal ? 120 : 90, phase.structure.group);
    if (!phase.structure.sites.empty()) {
        text += "loop_\n_atom_site_type_symbol\n_atom_site_fract_x\n_atom_site_fract_y\n_atom_site_fract_z\n";
    }
    for (const std::string_view site : split(phase.structure.sites, "\n")) {
        const std::string_view element = site.starts_with('A') ? phase.first : phase.second;
        text += std::format("{}{}\n", element.empty() ? phase.name : element, site.substr(1));
    }
    return text;
}

/// A settings file puts its own folder before the list, so later files are also looked for `beside` the
/// first.
Phase load_phase(const fs::path& path, const fs::path& beside) {
    for (const fs::path& file : {beside / path, path}) {
        if (std::error_code ignored; fs::is_regular_file(file, ignored)) {
            return parse_cif(TextFile{file});
        }
    }
    std::string names;
    for (const BuiltIn& phase : built_ins) {
        if (lower_case(phase.name) == lower_case(path.filename().string())) {
            return parse_cif({std::string{phase.name}, cif_of(phase)});
        }
        names += std::format(" {}", phase.name);
    }
    throw InputError{"the phase {} is neither a file nor built in. Give a CIF file, or one of:{}",
                     path.string(), names};
}

/// At each comma, unless that is part of the name of a file or a folder that exists.
std::vector<std::string_view> split_list(std::string_view list) {
    std::vector<std::string_view> names;
    for (const std::string_view piece : split(list, ",")) {
        const std::string_view head = piece.substr(0, piece.find('/'));
        if (std::error_code ignored;
            !names.empty() && fs::exists(trim(std::string_view{names.back().begin(), head.end()}), ignored)) {
            names.back() = std::string_view{names.back().begin(), piece.end()};
        } else {
            names.push_back(piece);
        }
    }
    return names;
}

}  // namespace

std::vector<Phase> load_phases(std::string_view list) {
    std::vector<Phase> phases;
    const std::vector<std::string_view> names = split_list(list);
    for (const std::string_view name : names) {
        const bool first_or_present = phases.empty() || fs::exists(trim(name));
        phases.push_back(
            load_phase(trim(name), first_or_present ? "" : fs::path{names.front()}.parent_path()));
    }
    if (phases.empty()) {
        throw InputError{"--phase names no phase. Give a CIF file, or a name such as Si"};
    }
    return phases;
}

std::array<double, 6> cell_of(const Mat33& reciprocal) {
    const Mat33 direct = reciprocal.inverse();
    const Vec3 a = direct.row_copy(0);
    const Vec3 b = direct.row_copy(1);
    const Vec3 c = direct.row_copy(2);
    return {a.length(),          b.length(),          c.length(),
            b.angle(c) / degree, a.angle(c) / degree, a.angle(b) / degree};
}

}  // namespace fccd::laue
