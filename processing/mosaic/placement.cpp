#include "processing/mosaic/placement.h"

#include <Eigen/SparseCholesky>
#include <array>
#include <numeric>
#include <utility>

namespace fccd::mosaic {
namespace {

constexpr double predicted_weight = 1e-4;
constexpr double pinned_weight = 1e8;
/// A match this near to its prediction is believed, whatever the others do.
constexpr double near_px = 3;
constexpr double loop_tolerance_px = 1.5;

class DisjointSets {
public:
    explicit DisjointSets(std::size_t size) : parents_(size) { std::ranges::iota(parents_, 0); }

    /// The lowest member.
    std::size_t root(std::size_t member) {
        while (parents_[member] != member) {
            member = parents_[member] = parents_[parents_[member]];
        }
        return member;
    }
    /// False if they were together already.
    bool join(std::size_t first, std::size_t second) {
        first = root(first);
        second = root(second);
        parents_[std::max(first, second)] = std::min(first, second);
        return first != second;
    }

private:
    std::vector<std::size_t> parents_;
};

/// For each seam, whether three other matches lead round to the same shift, which chance does not do.
std::vector<bool> closes_a_loop(std::span<const Seam> seams, std::size_t tiles) {
    std::vector<std::vector<std::pair<std::size_t, Vector>>> from(tiles);
    for (const Seam& seam : seams) {
        if (seam.match.plausible()) {
            from[seam.first].emplace_back(seam.second, seam.match.shift);
            from[seam.second].emplace_back(seam.first, seam.match.shift * -1);
        }
    }
    const auto leads_to = [&](std::size_t start, std::size_t end, Vector shift) {
        return std::ranges::any_of(from[start], [&](const auto& step) {
            return step.first == end && (step.second - shift).length() < loop_tolerance_px;
        });
    };
    std::vector<bool> closes;
    for (const Seam& seam : seams) {
        bool found = false;
        for (const auto& [one, to_one] : from[seam.first]) {
            for (const auto& [two, to_two] : from[one]) {
                found = found || (one != seam.second && two != seam.first &&
                                  leads_to(two, seam.second, seam.match.shift - to_one - to_two));
            }
        }
        closes.push_back(found && seam.match.plausible());
    }
    return closes;
}

std::string_view complaint_about(const Match& match) {
    constexpr auto texts = std::to_array<std::string_view>(
        {"nothing to match", "weak match", "at the edge of the search", "ambiguous",
         "one spot far from the stage's shift", "far from the stage's shift"});
    return texts.at(std::to_underlying(match.verdict));
}

/// Fits the stage's model, and rejects the matches that neither it nor a loop supports.
LinearMap screen(std::span<const Vector> nominal, std::span<Seam> seams) {
    const auto step_of = [&](const Seam& seam) { return nominal[seam.second] - nominal[seam.first]; };
    const std::vector<bool> in_loop = closes_a_loop(seams, nominal.size());
    std::vector<Step> steps;
    for (std::size_t i = 0; i < seams.size(); ++i) {
        if (seams[i].match.sure() || in_loop[i]) {
            steps.push_back({step_of(seams[i]), seams[i].match.shift});
        }
    }
    const LinearMap stage = fit_stage(steps);
    std::array<std::vector<double>, 2> distances;
    for (const Step& step : steps) {
        distances.at(step.nominal.axis()).push_back((step.measured - stage(step.nominal)).length());
    }
    const std::array typical{median(distances[0]), median(distances[1])};
    for (std::size_t i = 0; i < seams.size(); ++i) {
        Seam& seam = seams[i];
        const std::size_t axis = step_of(seam).axis();
        const std::size_t witnesses = distances.at(axis).size();
        seam.predicted = stage(step_of(seam));
        const double distance = (seam.match.shift - seam.predicted).length();
        const bool fits = seam.match.sure()
                              ? witnesses < 5 || distance <= std::max(near_px, 4.5 * typical.at(axis)) ||
                                    seam.match.compelling
                              : seam.match.plausible() && witnesses >= 3 && distance <= near_px;
        seam.rejection = fits || in_loop[i] || seam.pinned ? "" : complaint_about(seam.match);
    }
    return stage;
}

double weight_of(const Seam& seam) {
    if (seam.pinned) {
        return pinned_weight;
    }
    return seam.kept() ? seam.match.score * seam.match.score : predicted_weight;
}

/// The lowest tile of each connected part stays where it is in `positions`.
void solve(std::span<const Seam> seams, std::span<Vector> positions) {
    const auto size = std::ssize(positions);
    DisjointSets parts{positions.size()};
    std::vector<Eigen::Triplet<double>> entries;
    Eigen::MatrixX3d pull = Eigen::MatrixX3d::Zero(size, 3);
    for (const Seam& seam : seams) {
        const double weight = weight_of(seam);
        const Vector error = (seam.kept() ? seam.match.shift : seam.predicted) -
                             (positions[seam.second] - positions[seam.first]);
        const auto a = static_cast<int>(seam.first);
        const auto b = static_cast<int>(seam.second);
        entries.insert(entries.end(),
                       {{a, a, weight}, {b, b, weight}, {std::max(a, b), std::min(a, b), -weight}});
        pull.row(a) -= Eigen::RowVector3d{error.x, error.y, error.z} * weight;
        pull.row(b) += Eigen::RowVector3d{error.x, error.y, error.z} * weight;
        parts.join(seam.first, seam.second);
    }
    for (int tile = 0; tile < size; ++tile) {
        if (std::cmp_equal(parts.root(tile), tile)) {
            entries.emplace_back(tile, tile, 1);
        }
    }
    Eigen::SparseMatrix<double> laplacian(size, size);
    laplacian.setFromTriplets(entries.begin(), entries.end());
    const Eigen::MatrixX3d moves = Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>{laplacian}.solve(pull);
    for (int tile = 0; tile < size; ++tile) {
        positions[tile] = positions[tile] + Vector{moves(tile, 0), moves(tile, 1), moves(tile, 2)};
    }
}

std::vector<Seam> maximum_spanning_tree(std::vector<Seam> seams, std::size_t tiles) {
    std::ranges::stable_sort(seams, std::greater{}, weight_of);
    DisjointSets parts{tiles};
    std::vector<Seam> tree;
    for (const Seam& seam : seams) {
        if (parts.join(seam.first, seam.second)) {
            tree.push_back(seam);
        }
    }
    return tree;
}

void set_residuals(Placement& placement) {
    for (Seam& seam : placement.seams) {
        seam.residual_px =
            (placement.positions[seam.second] - placement.positions[seam.first] - seam.match.shift).length();
    }
}

/// By Fiji's thresholds. False if all are good enough.
bool reject_worst(std::span<Seam> seams) {
    Seam* worst = nullptr;
    double sum = 0;
    double count = 0;
    for (Seam& seam : seams) {
        if (seam.kept() && !seam.pinned) {
            sum += seam.residual_px;
            ++count;
            worst = worst == nullptr || seam.residual_px > worst->residual_px ? &seam : worst;
        }
    }
    if (worst == nullptr || (worst->residual_px <= std::max(2.5 * sum / count, 0.95) && sum / count <= 3.5)) {
        return false;
    }
    worst->rejection = "disagrees with its neighbours";
    return true;
}

std::vector<std::size_t> groups_of(std::span<const Seam> seams, std::size_t tiles) {
    DisjointSets parts{tiles};
    for (const Seam& seam : seams) {
        if (seam.kept()) {
            parts.join(seam.first, seam.second);
        }
    }
    std::vector<std::size_t> sizes(tiles);
    for (std::size_t tile = 0; tile < tiles; ++tile) {
        ++sizes[parts.root(tile)];
    }
    std::vector<std::size_t> by_size(tiles);
    std::ranges::iota(by_size, 0);
    std::ranges::stable_sort(by_size, std::greater{}, [&](std::size_t root) { return sizes[root]; });
    std::vector<std::size_t> groups(tiles);
    for (std::size_t i = 0; i < tiles && sizes[by_size[i]] > 1; ++i) {
        groups[by_size[i]] = i + 1;
    }
    for (std::size_t tile = 0; tile < tiles; ++tile) {
        groups[tile] = groups[parts.root(tile)];
    }
    return groups;
}

}  // namespace

double median(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return values.empty() ? 0 : *middle;
}

Placement place(std::span<const Vector> nominal, std::vector<Seam> seams, Solver solver) {
    Placement placement{std::move(seams)};
    placement.stage = screen(nominal, placement.seams);
    for (const Vector& position : nominal) {
        placement.positions.push_back(placement.stage(position - nominal.front()));
    }
    const bool tree = solver == Solver::spanning_tree;
    do {
        solve(tree ? maximum_spanning_tree(placement.seams, nominal.size()) : placement.seams,
              placement.positions);
        set_residuals(placement);
    } while (!tree && reject_worst(placement.seams));
    for (const Vector origin = placement.positions.front(); Vector& position : placement.positions) {
        position = position - origin;
    }
    placement.groups = groups_of(placement.seams, nominal.size());
    return placement;
}

}  // namespace fccd::mosaic
