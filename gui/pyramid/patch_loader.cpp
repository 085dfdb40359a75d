#include "gui/pyramid/patch_loader.h"

#include <cmath>

#include "processing/core/buffer.h"

namespace fccd::gui {

PatchLoader::PatchLoader(const std::filesystem::path& path) : store_{path, 512 * mebibyte} {}

PatchLoader::~PatchLoader() {
    ++newest_;
}

void PatchLoader::load(const Extent& plane, QRect area, double step, std::function<void(Patch)> done) {
    thread_.post([=, this, request = ++newest_, done = std::move(done)] {
        try {
            QMetaObject::invokeMethod(this, [this, request, done, patch = read(plane, area, step, request)] {
                if (request == newest_) {
                    done(patch);
                }
            });
        } catch (const std::exception& error) {
            QMetaObject::invokeMethod(this, [this, text = QString{error.what()}] { on_error(text); });
        }
    });
}

Patch PatchLoader::read(Extent plane, QRect area, double step, std::uint64_t request) {
    const std::vector<Level>& levels = store_.levels();
    const Extent& full = levels.front().shape;
    const auto shrinkage = [&](std::size_t level) {
        const auto longer = full.x > full.y ? &Extent::x : &Extent::y;
        return std::max(
            std::round(static_cast<double>(full.*longer) / static_cast<double>(levels[level].shape.*longer)),
            1.0);
    };
    std::size_t level = 0;
    while (level + 1 < levels.size() && shrinkage(level + 1) <= step) {
        ++level;
    }
    // Where there is no level that small, pixels are passed over.
    const auto stride = static_cast<std::size_t>(std::max(step / shrinkage(level), 1.0));
    const double scale = shrinkage(level) * static_cast<double>(stride);
    const Extent& shape = levels[level].shape;
    const Extent& chunk = levels[level].chunk;
    const auto cells = [&](int first, int last, std::size_t size) {
        const auto cell = [&](int pixel) {
            return std::min(static_cast<std::size_t>(pixel / scale), (size - 1) / stride);
        };
        return std::pair{cell(first), cell(last) + 1};
    };
    const auto [left, right] = cells(area.left(), area.right(), shape.x);
    const auto [top, bottom] = cells(area.top(), area.bottom(), shape.y);
    plane.z = plane.z * shape.z / full.z;

    auto image = std::make_shared<Image>(right - left, bottom - top,
                                         std::vector<float>((right - left) * (bottom - top)));
    // The first cell that lies in the next chunk.
    const auto next = [stride](std::size_t cell, std::size_t side) {
        return ((cell * stride / side + 1) * side + stride - 1) / stride;
    };
    for (std::size_t y = top; y < bottom; y = next(y, chunk.y)) {
        for (std::size_t x = left; x < right && request == newest_; x = next(x, chunk.x)) {
            const std::size_t columns = std::min(next(x, chunk.x), right) - x;
            const std::size_t rows = std::min(next(y, chunk.y), bottom) - y;
            const Image part = store_.read(level, {plane.t, plane.c, plane.z, y * stride, x * stride},
                                           (columns - 1) * stride + 1, (rows - 1) * stride + 1);
            for (std::size_t row = 0; row < rows; ++row) {
                for (std::size_t column = 0; column < columns; ++column) {
                    image->values[(y - top + row) * image->columns + x - left + column] =
                        part.at(column * stride, row * stride);
                }
            }
        }
    }
    return {image, QPointF{static_cast<double>(left), static_cast<double>(top)} * scale, scale};
}

}  // namespace fccd::gui
