#include <algorithm>

#include <gemmi/numb.hpp>
#include <gemmi/read_cif.hpp>
#include <gemmi/small.hpp>

#include "processing/core/text.h"
#include "processing/laue/phase.h"

namespace fccd::laue {
namespace {

namespace cif = gemmi::cif;

/// Files write a third as 0.3333, which would let extinct reflections through.
double snapped(double coordinate) {
    const double nearest = std::round(coordinate * 24) / 24;
    return std::abs(coordinate - nearest) < 5e-4 ? nearest : coordinate;
}

std::vector<Phase::Atom> fill_cell(const std::vector<Phase::Atom>& sites, const gemmi::GroupOps& group) {
    std::vector<Phase::Atom> atoms;
    for (const Phase::Atom& site : sites) {
        const auto first = std::ssize(atoms);
        for (const gemmi::Op operation : group) {
            const auto [x, y, z] = operation.apply_to_xyz({site.place.x, site.place.y, site.place.z});
            const Vec3 place{x, y, z};
            const auto is_there = [&](const Phase::Atom& atom) {
                return gemmi::Fractional{atom.place - place}.wrap_to_zero().approx({}, 1e-3);
            };
            if (std::none_of(atoms.begin() + first, atoms.end(), is_there)) {
                atoms.push_back({place, site.electrons});
            }
        }
    }
    return atoms;
}

/// The block of a CIF that describes a structure.
class Structure {
public:
    Structure(const TextFile& file, cif::Block& block) : file_{file}, block_{block} {}

    [[nodiscard]] gemmi::UnitCell cell() const {
        const auto value = [&](const std::string& tag, double low, double high, double otherwise) {
            const std::string* text = block_.find_value(tag);
            const double number = text != nullptr ? cif::as_number(cif::as_string(*text)) : otherwise;
            if (number > low && number < high) {
                return number;
            }
            throw file_.error_at(text != nullptr ? tag : "_cell_",
                                 std::format("{} must be a number between {} and {}, but it is {}", tag, low,
                                             high, text != nullptr ? *text : "missing"));
        };
        const auto length = [&](const char* axis) {
            return value(std::string{"_cell_length_"} + axis, 1, 1000, 0);
        };
        const auto angle = [&](const char* name) {
            return value(std::string{"_cell_angle_"} + name, 5, 175, 90);
        };
        gemmi::UnitCell cell{length("a"),    length("b"),   length("c"),
                             angle("alpha"), angle("beta"), angle("gamma")};
        if (!(cell.volume > 1e-3 * cell.a * cell.b * cell.c)) {
            throw file_.error_at("_cell_angle", "no cell has these three angles");
        }
        return cell;
    }

    /// More than one if the file leaves the choice of origin open.
    [[nodiscard]] std::vector<gemmi::GroupOps> groups(const gemmi::UnitCell& cell) const {
        for (const char* tag : {"_space_group_symop_operation_xyz", "_symmetry_equiv_pos_as_xyz"}) {
            if (cif::Column column = block_.find_values(tag); column && column.length() > 0) {
                return {listed_group(tag, column)};
            }
        }
        if (const auto hall = text({"_space_group_name_Hall", "_symmetry_space_group_name_Hall"})) {
            return {
                or_refuse(*hall, "a Hall symbol", [&] { return gemmi::symops_from_hall(hall->c_str()); })};
        }
        auto name = text({"_space_group_name_H-M_alt", "_symmetry_space_group_name_H-M"});
        if (const auto number = text({"_space_group_IT_number", "_symmetry_Int_Tables_number"});
            number && !name) {
            const gemmi::SpaceGroup* group = gemmi::find_spacegroup_by_name(*number);
            name = group != nullptr ? group->hm : *number;
        }
        if (!name) {
            throw file_.error_at("_cell_",
                                 "the cell has no symmetry. Add _space_group_name_H-M_alt, or the operators");
        }
        std::vector<gemmi::GroupOps> choices;
        for (const char* origin : {"2", "1"}) {
            const gemmi::SpaceGroup* group =
                gemmi::find_spacegroup_by_name(*name, cell.alpha, cell.gamma, origin);
            if (group == nullptr) {
                throw file_.error_at(*name, std::format("'{}' is not a space group", *name));
            }
            choices.push_back(group->operations());
        }
        return choices;
    }

    [[nodiscard]] std::vector<Phase::Atom> sites() const {
        std::vector<Phase::Atom> sites;
        for (auto row : block_.find(
                 "_atom_site_", {"fract_x", "fract_y", "fract_z", "?type_symbol", "?label", "?occupancy"})) {
            const std::string label = row.has(4) ? row.str(4) : "";
            gemmi::SmallStructure::Site site;
            gemmi::split_element_and_charge((row.has2(3) ? row.str(3) : label) + " ", &site);
            if (site.element == gemmi::El::X) {
                throw file_.error_at(label.empty() ? "_atom_site_" : label,
                                     "this atom is of no known element");
            }
            const auto number = [&](int column) {
                const double value = cif::as_number(row.str(column));
                if (!std::isfinite(value)) {
                    throw file_.error_at(row[column],
                                         std::format("'{}' of atom {} is not a number", row[column], label));
                }
                return value;
            };
            sites.push_back({{snapped(number(0)), snapped(number(1)), snapped(number(2))},
                             site.element.atomic_number() * (row.has2(5) ? number(5) : 1)});
        }
        return sites;
    }

private:
    [[nodiscard]] std::optional<std::string> text(std::initializer_list<const char*> tags) const {
        for (const char* tag : tags) {
            if (const std::string* value = block_.find_value(tag);
                value != nullptr && !cif::is_null(*value)) {
                return cif::as_string(*value);
            }
        }
        return std::nullopt;
    }

    template <typename Parse>
    [[nodiscard]] std::invoke_result_t<Parse> or_refuse(const std::string& value, std::string_view kind,
                                                        Parse parse) const {
        try {
            return parse();
        } catch (const std::exception&) {
            throw file_.error_at(value, std::format("'{}' is not {}", value, kind));
        }
    }

    [[nodiscard]] gemmi::GroupOps listed_group(const char* tag, cif::Column& column) const {
        std::vector<gemmi::Op> operations;
        for (const std::string& value : column) {
            const std::string triplet = cif::as_string(value);
            operations.push_back(or_refuse(triplet, "a symmetry operator",
                                           [&] { return gemmi::parse_triplet(triplet).wrap(); }));
        }
        gemmi::GroupOps group = gemmi::split_centering_vectors(operations);
        if (!gemmi::is_complete(group) || group.order() > std::ssize(operations)) {
            throw file_.error_at(tag, "these operators do not form a group, so some are missing or wrong");
        }
        return group;
    }

    const TextFile& file_;
    cif::Block& block_;
};

cif::Document parse(const TextFile& file) {
    try {
        return gemmi::read_cif_from_memory(file.text().data(), file.text().size(), "");
    } catch (const std::exception& error) {
        // gemmi starts its message with the name that it was given, a colon and the line.
        const std::string_view message = error.what();
        const std::string_view line = split(message, ":( ").at(0);
        throw InputError{"{}, line {}: this is not valid CIF ({})", file.name(),
                         parse_number<int>(line).value_or(1),
                         trim(message.substr(std::min(message.find(' '), message.size())))};
    }
}

/// False if the cell lacks the symmetry of the group.
bool set_symmetry(const gemmi::UnitCell& cell, const gemmi::GroupOps& group, Phase& phase) {
    const Mat33 direct = cell.orth.mat;
    phase.b0 = triangular_root(cell.frac.mat * cell.frac.mat.transpose());
    phase.to_crystal = direct * phase.b0.transpose();
    for (const gemmi::Op& operation : group.sym_ops) {
        const Mat33 turn = phase.to_crystal.transpose() * direct * gemmi::rot_as_mat33(operation) *
                           cell.frac.mat * phase.to_crystal;
        if (!(turn * turn.transpose()).approx({}, 1e-3)) {
            return false;
        }
        const Mat33 proper = nearest_rotation(turn.determinant() * turn);
        if (std::ranges::none_of(phase.rotations,
                                 [&](const Mat33& known) { return known.approx(proper, 0.01); })) {
            phase.rotations.push_back(proper);
        }
    }
    const auto is_threefold = [](const Mat33& rotation) { return std::abs(rotation.trace()) < 0.01; };
    phase.cubic = std::ranges::count_if(phase.rotations, is_threefold) == 8;
    return true;
}

}  // namespace

Phase parse_cif(const TextFile& file) {
    cif::Document document = parse(file);
    const auto block = std::ranges::find_if(
        document.blocks, [](const cif::Block& each) { return each.has_tag("_cell_length_a"); });
    if (block == document.blocks.end()) {
        throw file.error_at("data_", "there is no _cell_length_a. Give a CIF of a crystal structure");
    }
    const Structure structure{file, *block};
    const gemmi::UnitCell cell = structure.cell();
    const std::vector<Phase::Atom> sites = structure.sites();
    // With the wrong origin, atoms fall off their special positions and multiply.
    const gemmi::GroupOps group =
        std::ranges::min(structure.groups(cell), {},
                         [&](const gemmi::GroupOps& each) { return fill_cell(sites, each).size(); });

    Phase phase;
    phase.name = std::filesystem::path{file.name()}.stem();
    phase.definition = file.text();
    phase.atoms = fill_cell(sites, group);
    phase.is_absent = [group](const std::array<int, 3>& hkl) { return group.is_systematically_absent(hkl); };
    if (!set_symmetry(cell, group, phase)) {
        throw file.error_at("_cell_length_a", "the cell does not have the symmetry of the space group");
    }
    return phase;
}

}  // namespace fccd::laue
