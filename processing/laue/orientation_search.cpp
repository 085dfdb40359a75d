#include "processing/laue/orientation_search.h"

#include <algorithm>

#include "processing/laue/orientation.h"

namespace fccd::laue {
namespace {

using kernels::AxisGrid;

constexpr std::size_t reference_directions = 400;
constexpr std::size_t proposals_kept = 5;
// As multiples of the final tolerance.
constexpr double angle_slack = 1.5;
constexpr double vote_slack = 2;

/// Orthogonal axes that treat two unit vectors alike, so that their errors are shared.
Mat33 frame_of(const Vec3& a, const Vec3& b) {
    const Vec3 sum = (a + b).normalized();
    const Vec3 difference = (a - b).normalized();
    return Mat33::from_columns(sum, difference, sum.cross(difference));
}

void append(const Vec3& direction, kernels::Directions& list) {
    list.x.push_back(static_cast<float>(direction.x));
    list.y.push_back(static_cast<float>(direction.y));
    list.z.push_back(static_cast<float>(direction.z));
}

/// Enters the axis in the cells within a degree of it, on each face, unless an axis that is nearer has them.
void enter(const Vec3& axis, AxisGrid& grid, std::vector<float>& nearness) {
    constexpr int reach = 2;
    constexpr double half = AxisGrid::side / 2.0;
    append(axis, grid.axes);
    for (int face = 0; face < 3; ++face) {
        const Vec3 turned{axis.at(face), axis.at((face + 1) % 3), axis.at((face + 2) % 3)};
        if (std::abs(turned.x) < 0.5) {
            continue;
        }
        const auto u = static_cast<int>(std::floor(half + half * turned.y / turned.x));
        const auto v = static_cast<int>(std::floor(half + half * turned.z / turned.x));
        for (int i = std::max(u - reach, 0); i <= std::min(u + reach, AxisGrid::side - 1); ++i) {
            for (int j = std::max(v - reach, 0); j <= std::min(v + reach, AxisGrid::side - 1); ++j) {
                const int cell = (face * AxisGrid::side + i) * AxisGrid::side + j;
                const auto cosine =
                    static_cast<float>(std::abs(turned.cos_angle({half, i + 0.5 - half, j + 0.5 - half})));
                if (cosine > nearness[cell]) {
                    nearness[cell] = cosine;
                    grid.cells[cell] = static_cast<std::int32_t>(grid.axes.x.size() - 1);
                }
            }
        }
    }
}

}  // namespace

OrientationSearch::OrientationSearch(const Phase& phase, const Reflections& reflections)
    : phase_{phase}, directions_{reflections.leading_directions(reference_directions)} {
    std::vector<Vec3> covered;
    for (std::size_t first = 0; first < directions_.size(); ++first) {
        const Vec3& leader = directions_[first];
        if (std::ranges::any_of(covered, [&](const Vec3& member) { return member.dot(leader) > 1 - 1e-9; })) {
            continue;
        }
        for (const Mat33& rotation : phase.rotations) {
            covered.push_back(rotation * leader);
        }
        for (std::size_t second = 0; second < directions_.size(); ++second) {
            pairs_.push_back({static_cast<float>(leader.angle(directions_[second])),
                              static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(second)});
        }
    }
    std::ranges::stable_sort(pairs_, {}, &Pair::angle);

    grid_.cells.resize(std::size_t{3} * AxisGrid::side * AxisGrid::side);
    std::vector<float> nearness(grid_.cells.size());
    append({}, grid_.axes);
    for (std::size_t i = 0; i < directions_.size(); i += 2) {
        enter(directions_[i], grid_, nearness);
    }
}

std::span<const OrientationSearch::Pair> OrientationSearch::pairs_like(const Vec3& first, const Vec3& second,
                                                                       double tolerance) const {
    const double angle = first.angle(second);
    if (std::isnan(angle) || angle < 5 * degree || angle > 175 * degree) {
        return {};
    }
    return {std::ranges::lower_bound(pairs_, angle - angle_slack * tolerance, {}, &Pair::angle),
            std::ranges::upper_bound(pairs_, angle + angle_slack * tolerance, {}, &Pair::angle)};
}

std::vector<Mat33> OrientationSearch::best_of(std::vector<Proposal>& proposals) const {
    std::ranges::stable_sort(proposals, std::greater{}, &Proposal::support);
    std::vector<Mat33> best;
    for (const Proposal& proposal : proposals) {
        const auto is_same = [&](const Mat33& kept) {
            return misorientation(phase_, kept, proposal.rotation) < 0.5;
        };
        if (best.size() < proposals_kept && std::ranges::none_of(best, is_same)) {
            best.push_back(proposal.rotation);
        }
    }
    return best;
}

std::vector<Mat33> OrientationSearch::by_pairs(std::span<const Vec3> normals, std::size_t count,
                                               double tolerance) const {
    kernels::Directions voters;
    for (std::size_t i = 0; i < std::min(3 * count, normals.size()) || i % kernels::Directions::padding != 0;
         ++i) {
        append(i < std::min(3 * count, normals.size()) ? normals[i] : Vec3{}, voters);
    }
    const auto cosine = static_cast<float>(std::cos(vote_slack * tolerance));
    std::vector<Proposal> proposals;
    std::size_t most_votes = 0;
    for (std::size_t i = 1; i < std::min(count, normals.size()); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            const Mat33 from_lab = frame_of(normals[i], normals[j]).transpose();
            for (const Pair& pair : pairs_like(normals[i], normals[j], tolerance)) {
                const Mat33 to_lattice =
                    frame_of(directions_[pair.first], directions_[pair.second]) * from_lab;
                std::array<float, 9> elements{};
                for (int element = 0; element < 9; ++element) {
                    elements.at(element) = static_cast<float>(to_lattice[element / 3][element % 3]);
                }
                const std::size_t votes = kernels::count_near(grid_, elements, voters, cosine);
                most_votes = std::max(most_votes, votes);
                if (votes > std::max<std::size_t>(2, most_votes / 3)) {  // the pair always votes for itself
                    proposals.push_back({to_lattice.transpose(), votes});
                }
            }
        }
    }
    std::erase_if(proposals, [&](const Proposal& proposal) { return proposal.support <= most_votes / 3; });
    return best_of(proposals);
}

std::vector<Mat33> OrientationSearch::triplets_like(const std::array<Vec3, 3>& normals,
                                                    double tolerance) const {
    const auto& [a, b, c] = normals;
    const auto cosines_like = [&](const Vec3& normal) {
        const double angle = normal.angle(c);
        return std::pair{std::cos(angle + angle_slack * tolerance),
                         std::cos(angle - angle_slack * tolerance)};
    };
    const auto within = [](double value, std::pair<double, double> range) {
        return value >= range.first && value <= range.second;
    };
    const auto to_a = cosines_like(a);
    const auto to_b = cosines_like(b);
    const double volume = a.cross(b).dot(c);
    std::vector<Mat33> rotations;
    for (const Pair& pair : pairs_like(a, b, tolerance)) {
        const Vec3& first = directions_[pair.first];
        const Vec3& second = directions_[pair.second];
        for (const Vec3& third : directions_) {
            // Comparing volumes, and not their signs, keeps the triplets of one zone, which have none.
            if (within(first.dot(third), to_a) && within(second.dot(third), to_b) &&
                std::abs(first.cross(second).dot(third) - volume) < 4 * tolerance) {
                const Mat33 overlap = outer(a, first) + outer(b, second) + outer(c, third) +
                                      outer(a.cross(b), first.cross(second));
                rotations.push_back(nearest_rotation(overlap));
            }
        }
    }
    return rotations;
}

std::vector<Mat33> OrientationSearch::by_triplets(
    std::span<const Vec3> normals, std::size_t count, double tolerance,
    const std::function<std::size_t(const Mat33&)>& explains) const {
    std::vector<Proposal> proposals;
    for (std::size_t i = 2; i < std::min(count, normals.size()); ++i) {
        for (std::size_t j = 1; j < i; ++j) {
            for (std::size_t k = 0; k < j; ++k) {
                for (const Mat33& rotation : triplets_like({normals[k], normals[j], normals[i]}, tolerance)) {
                    proposals.push_back({rotation, explains(rotation)});
                }
            }
        }
    }
    return best_of(proposals);
}

}  // namespace fccd::laue
