#include "processing/warp/mesh.h"

#include <cmath>

namespace fccd::warp {
namespace {

constexpr std::int32_t cell_side = 256;
/// For a square as a whole. Its four quarters are what is kept, and they are closer still.
constexpr double tolerance_px = 0.04;
/// A patch that spans more of the input than this would lose precision in floats.
constexpr double widest_span_px = 16384;

/// 1, t and t^2 of the parabola through values at 0, `step` and twice that.
std::array<double, 3> parabola(double first, double middle, double last, double step) {
    return {first, (4 * middle - 3 * first - last) / (2 * step),
            (first - 2 * middle + last) / (2 * step * step)};
}

using Factors = std::array<double, 9>;

Factors fit(const std::array<Position, 9>& nodes, double Position::* axis, double step) {
    const auto along = [&](std::size_t row) {
        return parabola(nodes[3 * row].*axis, nodes[3 * row + 1].*axis, nodes[3 * row + 2].*axis, step);
    };
    const std::array rows{along(0), along(1), along(2)};
    Factors factors{};
    for (std::size_t i = 0; i < 3; ++i) {
        const auto down = parabola(rows[0][i], rows[1][i], rows[2][i], step);
        for (std::size_t j = 0; j < 3; ++j) {
            factors[3 * j + i] = down[j];
        }
    }
    return factors;
}

/// The biquadratic through a square's nodes, in double precision.
class Surface {
public:
    Surface(const Box& square, const std::array<Position, 9>& nodes)
        : square_{square},
          x_{fit(nodes, &Position::x, square.columns() / 2.0)},
          y_{fit(nodes, &Position::y, square.columns() / 2.0)} {}

    [[nodiscard]] bool fits(Position output, Position input) const {
        const double u = output.x - square_.left;
        const double v = output.y - square_.top;
        const auto value = [&](const Factors& f) {
            const auto row = [&](std::size_t j) { return f[3 * j] + u * (f[3 * j + 1] + u * f[3 * j + 2]); };
            return row(0) + v * (row(1) + v * row(2));
        };
        const double dx = value(x_) - input.x;
        const double dy = value(y_) - input.y;
        return dx * dx + dy * dy <= tolerance_px * tolerance_px;
    }

    [[nodiscard]] Patch patch() const { return {square_, narrowed(x_), narrowed(y_)}; }

private:
    static Biquadratic narrowed(Factors factors) {
        constexpr double far = 1 << 30;
        const double base = std::abs(factors[0]) < far ? std::round(factors[0]) : far;
        Biquadratic result{static_cast<std::int32_t>(base)};
        factors[0] -= base;
        if (base != far) {
            std::ranges::transform(factors, result.factors.begin(),
                                   [](double factor) { return static_cast<float>(factor); });
        }
        return result;
    }

    Box square_;
    Factors x_;
    Factors y_;
};

Position node_place(const Box& square, std::size_t index, std::size_t across) {
    const double step = square.columns() / static_cast<double>(across - 1);
    const std::size_t row = index / across;
    return {square.left + step * static_cast<double>(index % across),
            square.top + step * static_cast<double>(row)};
}

}  // namespace

Mesh::Mesh(std::unique_ptr<Mapping> mapping, std::span<const ControlPoint> points)
    : mapping_{std::move(mapping)}, points_(points.size()) {
    std::ranges::transform(points, points_.begin(), &ControlPoint::output);
    std::ranges::sort(points_, {}, &Position::y);
}

std::vector<Patch> Mesh::patches_over(const Box& pixels) {
    std::vector<Patch> patches;
    for (std::int32_t top = pixels.top / cell_side * cell_side; top < pixels.bottom; top += cell_side) {
        for (std::int32_t left = pixels.left / cell_side * cell_side; left < pixels.right;
             left += cell_side) {
            std::ranges::copy_if(cell_at(left, top), std::back_inserter(patches),
                                 [&](const Patch& patch) { return !patch.square.within(pixels).empty(); });
        }
    }
    return patches;
}

const std::vector<Patch>& Mesh::cell_at(std::int32_t left, std::int32_t top) {
    if (const auto found = cells_.find({left, top}); found != cells_.end()) {
        return found->second;
    }
    if (held_bytes_ > cache_bytes) {
        cells_.clear();
        held_bytes_ = 0;
    }
    const Box square{left, top, left + cell_side, top + cell_side};
    Nodes nodes;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        nodes[i] = mapping_->at(node_place(square, i, 3));
    }
    std::vector<Patch>& patches = cells_[{left, top}];
    refine(square, nodes, patches);
    held_bytes_ += (patches.capacity() + 1) * sizeof(Patch);
    return patches;
}

/// The mapping has a sharp dimple at each control point, which the nodes may all miss.
bool Mesh::fits_near_points(const Box& square, const Nodes& nodes) const {
    const Surface surface{square, nodes};
    const double margin = square.columns() / 4.0;
    for (auto point = std::ranges::lower_bound(points_, square.top - margin, {}, &Position::y);
         point != points_.end() && point->y <= square.bottom + margin; ++point) {
        const Position nearest{std::clamp<double>(point->x, square.left, square.right),
                               std::clamp<double>(point->y, square.top, square.bottom)};
        if (std::abs(nearest.x - point->x) <= margin && !surface.fits(nearest, mapping_->at(nearest))) {
            return false;
        }
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): each call halves the side, down to 4
void Mesh::refine(const Box& square, const Nodes& nodes, std::vector<Patch>& patches) {
    const Surface whole{square, nodes};
    std::array<Position, 25> finer;
    bool close = true;
    for (std::size_t i = 0; i < finer.size(); ++i) {
        const Position place = node_place(square, i, 5);
        finer[i] = i % 5 % 2 == 0 && i / 5 % 2 == 0 ? nodes[i / 10 * 3 + i % 5 / 2] : mapping_->at(place);
        close = close && whole.fits(place, finer[i]) &&
                std::abs(finer[i].x - finer[0].x) + std::abs(finer[i].y - finer[0].y) < widest_span_px;
    }
    // At a side of 4, every pixel is a node.
    close = square.columns() == 4 || (close && fits_near_points(square, nodes));
    const std::int32_t half = square.columns() / 2;
    for (std::int32_t part = 0; part < 4; ++part) {
        const std::int32_t left = square.left + part % 2 * half;
        const std::int32_t top = square.top + part / 2 * half;
        const Box quarter{left, top, left + half, top + half};
        Nodes own;
        for (std::int32_t i = 0; i < 9; ++i) {
            own[i] = finer[(part / 2 * 2 + i / 3) * 5 + part % 2 * 2 + i % 3];
        }
        close ? patches.push_back(Surface{quarter, own}.patch()) : refine(quarter, own, patches);
    }
}

}  // namespace fccd::warp
