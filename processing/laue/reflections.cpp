#include "processing/laue/reflections.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <numeric>

namespace fccd::laue {
namespace {

constexpr int highest_order = 64;
constexpr double most_lattice_points = 2e7;

/// Decides by the structure factor, from tables of each atom's wave along each axis; else by the space group.
class Extinction {
public:
    Extinction(const Phase& phase, const std::array<int, 3>& limits) : phase_{phase}, limits_{limits} {
        for (int axis = 0; axis < 3; ++axis) {
            for (int index = -limits.at(axis); index <= limits.at(axis); ++index) {
                for (const Phase::Atom& atom : phase.atoms) {
                    const double turn = 2 * std::numbers::pi * index * atom.place.at(axis);
                    waves_.at(axis).push_back(std::polar(1.0, turn) * (axis == 0 ? atom.electrons : 1));
                }
            }
        }
        weakest_ = phase.atoms.empty() ? 0 : 1e-8 * std::norm(factor({0, 0, 0}));
    }

    [[nodiscard]] bool allows(const std::array<int, 3>& hkl) const {
        return phase_.atoms.empty() ? !phase_.is_absent(hkl) : std::norm(factor(hkl)) > weakest_;
    }

private:
    [[nodiscard]] std::complex<double> factor(const std::array<int, 3>& hkl) const {
        const std::size_t atoms = phase_.atoms.size();
        const auto along = [&](int axis) {
            return &waves_.at(axis)[(hkl.at(axis) + limits_.at(axis)) * atoms];
        };
        const std::array wave{along(0), along(1), along(2)};
        std::complex<double> sum;
        for (std::size_t i = 0; i < atoms; ++i) {
            sum += wave[0][i] * wave[1][i] * wave[2][i];
        }
        return sum;
    }

    const Phase& phase_;
    std::array<int, 3> limits_;
    std::array<std::vector<std::complex<double>>, 3> waves_;
    double weakest_ = 0;
};

Miller times(const std::array<int, 3>& hkl, int order) {
    return {static_cast<std::int16_t>(hkl[0] * order), static_cast<std::int16_t>(hkl[1] * order),
            static_cast<std::int16_t>(hkl[2] * order)};
}

std::uint64_t allowed_orders(const Extinction& extinction, const std::array<int, 3>& hkl, double reach) {
    std::uint64_t orders = 0;
    for (int n = 1; n <= std::min<double>(reach, highest_order); ++n) {
        orders |= extinction.allows({n * hkl[0], n * hkl[1], n * hkl[2]}) ? std::uint64_t{1} << (n - 1) : 0;
    }
    return orders;
}

}  // namespace

Band Band::parse(std::string_view text) {
    const std::vector<double> ends = parse_numbers(text, ", :-");
    if (ends.size() != 2 || ends[0] < 1 || ends[0] >= ends[1] || ends[1] > 200) {
        throw InputError{"--energy must be two rising energies from 1 to 200 keV, such as 5,22, not '{}'",
                         text};
    }
    return {ends[0], ends[1]};
}

double Reflections::Row::shortest() const {
    return step.length() * (1 + std::countr_zero(orders));
}

Reflections::Reflections(const Phase& phase, Band band) : band_{band} {
    const double longest = 2 * band.high_kev / hc;
    if (4.2 * std::pow(longest, 3) / phase.b0.determinant() > most_lattice_points) {
        throw InputError{"the cell of {} has over {} reflections up to {} keV. Lower the top of --energy",
                         phase.name, static_cast<int>(most_lattice_points), band.high_kev};
    }
    const std::array<double, 6> cell = cell_of(phase.b0);
    const auto limit = [&](int axis) { return static_cast<int>(longest * cell.at(axis) + 1e-6); };
    const std::array limits{limit(0), limit(1), limit(2)};
    const Extinction extinction{phase, limits};
    for (int h = 0; h <= limits[0]; ++h) {
        for (int k = -limits[1]; k <= limits[1]; ++k) {
            const int common = std::gcd(h, k);
            for (int l = -limits[2]; l <= limits[2]; ++l) {
                const std::array hkl{h, k, l};
                const Vec3 step = phase.b0 * Vec3{hkl};
                if (step.length_sq() > longest * longest || hkl <= std::array{0, 0, 0} ||
                    std::gcd(common, l) != 1) {
                    continue;
                }
                if (const std::uint64_t orders = allowed_orders(extinction, hkl, longest / step.length());
                    orders != 0) {
                    rows_.push_back({step, orders, times(hkl, 1)});
                }
            }
        }
    }
    if (rows_.size() < 3) {
        throw InputError{"{} has almost no reflections up to {} keV. Check its cell, and --energy",
                         phase.name, band.high_kev};
    }
}

std::vector<Predicted> Reflections::predict(const Mat33& ub, const Detector& detector) const {
    const Projection projection{detector};
    std::vector<Predicted> spots;
    for (const Row& row : rows_) {
        const Vec3 either = ub * row.step;
        const double square = hc * either.length_sq();
        if (square > 2 * band_.high_kev * std::abs(either.x)) {
            continue;
        }
        const int sign = either.x < 0 ? 1 : -1;
        const Vec3 q = either * sign;
        const Pixel pixel = projection(q);
        if (!detector.contains(pixel) || !projection.reaches(q)) {
            continue;
        }
        const double first_energy = square / (-2 * q.x);
        const int skipped = static_cast<int>(std::ceil(band_.low_kev / first_energy)) - 1;
        const std::uint64_t orders = skipped < highest_order ? row.orders >> skipped : 0;
        const int order = skipped + 1 + std::countr_zero(orders);
        if (orders != 0 && order * first_energy <= band_.high_kev) {
            spots.push_back({times({row.hkl[0], row.hkl[1], row.hkl[2]}, sign * order), q.normalized(), pixel,
                             order * first_energy});
        }
    }
    return spots;
}

std::vector<Vec3> Reflections::leading_directions(std::size_t count) const {
    std::vector<double> lengths(rows_.size());
    std::ranges::transform(rows_, lengths.begin(), &Row::shortest);
    const auto last =
        lengths.begin() + std::min(static_cast<std::ptrdiff_t>(count / 2), std::ssize(lengths)) - 1;
    std::ranges::nth_element(lengths, last);
    std::vector<Row> leading;
    // The last shell is completed, or the list would lack the symmetry of the crystal.
    std::ranges::copy_if(rows_, std::back_inserter(leading),
                         [&](const Row& row) { return row.shortest() <= *last * (1 + 1e-6); });
    std::ranges::stable_sort(leading, {}, &Row::shortest);
    std::vector<Vec3> directions;
    for (const Row& row : leading) {
        directions.insert(directions.end(), {row.step.normalized(), -row.step.normalized()});
    }
    return directions;
}

}  // namespace fccd::laue
