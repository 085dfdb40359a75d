#include "processing/mosaic/stage_model.h"

#include <array>
#include <numeric>

namespace fccd::mosaic {
namespace {

/// Right, left, down or up.
std::size_t side_of(Vector step) {
    return 2 * step.axis() + ((step.axis() == 0 ? step.x : step.y) < 0 ? 1 : 0);
}

template <typename Accepts>
std::vector<TilePair> nearest_pairs(std::span<const Vector> positions, double reach, Accepts accepts) {
    std::vector<std::size_t> by_x(positions.size());
    std::ranges::iota(by_x, 0);
    const auto x_of = [&](std::size_t tile) { return positions[tile].x; };
    std::ranges::sort(by_x, {}, x_of);
    std::vector<TilePair> pairs;
    for (std::size_t tile = 0; tile < positions.size(); ++tile) {
        std::array<std::pair<double, std::size_t>, 4> nearest;
        nearest.fill({reach, tile});
        for (auto other = std::ranges::lower_bound(by_x, x_of(tile) - reach, {}, x_of);
             other != by_x.end() && x_of(*other) < x_of(tile) + reach; ++other) {
            const Vector step = positions[*other] - positions[tile];
            if (std::abs(step.y) < reach && step.length() >= 1 && accepts(step)) {
                auto& best = nearest[side_of(step)];
                best = std::min(best, {step.length(), *other});
            }
        }
        for (std::size_t side = 0; side < nearest.size(); ++side) {
            if (const std::size_t other = nearest[side].second; other != tile) {
                pairs.push_back(side % 2 == 0 ? TilePair{tile, other} : TilePair{other, tile});
            }
        }
    }
    std::ranges::sort(pairs);
    pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
    return pairs;
}

/// Weighted least squares.
LinearMap solve_stage(std::span<const Step> steps, const LinearMap& guess) {
    double xx = 0;
    double xy = 0;
    double yy = 0;
    LinearMap pull{{}, {}};
    for (const auto& [nominal, measured, weight] : steps) {
        xx += weight * nominal.x * nominal.x;
        xy += weight * nominal.x * nominal.y;
        yy += weight * nominal.y * nominal.y;
        const Vector error = (measured - guess(nominal)) * weight;
        pull = {pull.x + error * nominal.x, pull.y + error * nominal.y};
    }
    // Without this, the jitter across a single row would set the other axis.
    const double ridge = 1e-3 * (xx + yy);
    xx += xx < 10 * ridge ? 100 * ridge : 0;
    yy += yy < 10 * ridge ? 100 * ridge : 0;
    const double determinant = xx * yy - xy * xy;
    if (determinant <= ridge * ridge) {
        return guess;
    }
    return {guess.x + (pull.x * yy - pull.y * xy) * (1 / determinant),
            guess.y + (pull.y * xx - pull.x * xy) * (1 / determinant)};
}

}  // namespace

std::vector<TilePair> overlapping_pairs(std::span<const Vector> positions, const Box& tile) {
    const Vector size{static_cast<double>(tile.columns()), static_cast<double>(tile.rows())};
    return nearest_pairs(positions, size.length(), [&](Vector step) {
        const double wide = 1 - std::abs(step.x) / size.x;
        const double high = 1 - std::abs(step.y) / size.y;
        return std::min(wide, high) > 0 && std::max(wide, high) > 0.4;
    });
}

std::vector<TilePair> adjacent_pairs(std::span<const Vector> positions, const Box& tile) {
    std::vector<TilePair> pairs = nearest_pairs(
        positions, 3.0 * static_cast<double>(std::max(tile.columns(), tile.rows())),
        [](Vector step) { return 2 * std::min(std::abs(step.x), std::abs(step.y)) < step.length(); });
    const auto step_of = [&](const TilePair& pair) { return positions[pair.second] - positions[pair.first]; };
    std::array<double, 2> shortest{INFINITY, INFINITY};
    for (const TilePair& pair : pairs) {
        double& length = shortest[step_of(pair).axis()];
        length = std::min(length, step_of(pair).length());
    }
    std::erase_if(pairs, [&](const TilePair& pair) {
        return step_of(pair).length() > 1.7 * shortest[step_of(pair).axis()];
    });
    return pairs;
}

LinearMap fit_stage(std::span<const Step> steps, const LinearMap& guess) {
    std::vector<Step> weighted{steps.begin(), steps.end()};
    LinearMap map = solve_stage(weighted, guess);
    for (int round = 0; round < 30; ++round) {
        for (Step& step : weighted) {
            step.weight = 1 / std::max((step.measured - map(step.nominal)).length(), 0.2);
        }
        map = solve_stage(weighted, guess);
    }
    return map;
}

std::optional<LinearMap> find_stage(std::span<const Step> steps, double tolerance) {
    std::optional<LinearMap> best;
    double most = 0.99;
    const auto consider = [&](const std::vector<Step>& sample) {
        // Where only one axis shows a swap, the other must take the free direction.
        const bool swapped = sample.front().measured.axis() != sample.front().nominal.axis();
        const LinearMap map = solve_stage(sample, swapped ? LinearMap{{0, 1}, {1, 0}} : LinearMap{});
        std::vector<Step> agreeing;
        double support = 0;
        for (const Step& step : steps) {
            if ((step.measured - map(step.nominal)).length() < tolerance) {
                agreeing.push_back(step);
                support += step.weight;
            }
        }
        if (support > most && map.x.axis() != map.y.axis()) {
            most = support;
            best = fit_stage(agreeing, map);
        }
    };
    for (const Step& one : steps) {
        consider({one});
        for (const Step& other : steps) {
            if (one.nominal.axis() < other.nominal.axis()) {
                consider({one, other});
            }
        }
    }
    return best;
}

}  // namespace fccd::mosaic
