#include "daemon/station/display.h"

#include <algorithm>
#include <cmath>

#include "daemon/station/channel_table.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 4> blocks{"ROI1:", "Stats1:", "image1:", "Pva1:"};

std::string pv(std::string_view block, std::string_view name) {
    return std::format("{}{}", block, name);
}

}  // namespace

Display::Display(Board& board, const Setup& setup) : board_{board}, view_{board, setup} {
    for (const std::string_view block : blocks) {
        board.on_write(pv(block, "NDArrayPort"), [block](const Value& value) {
            const auto& port = std::get<std::string>(value);
            if (port != camera_port && (port != region_port || block == "ROI1:")) {
                throw InputError{"{}NDArrayPort cannot be '{}'. The ports are {} and {}", block, port,
                                 camera_port, region_port};
            }
        });
        // ophyd makes an image of ArrayData only if it has a third dimension.
        board.set_count(pv(block, "NDimensions_RBV"), block == "image1:" ? 3 : 2);
    }
    board.set_count("image1:ArraySize2_RBV", 1);
    board.after_each_write([this, &setup] {
        const Geometry geometry = setup.geometry();
        show_sizes(geometry.columns(), geometry.rows());
    });
}

void Display::offer(const FrameForms& forms, const Geometry& geometry, std::uint64_t id, bool last) {
    const std::shared_ptr<const Snapshot> copied = view_.offer(forms, geometry, id, last);
    const ReducedFrame& raw = forms[Storage::raw];
    const auto now = std::chrono::steady_clock::now();
    if (!last && (busy_ || now < next_ || raw.status == FrameStatus::missing)) {
        return;
    }
    next_ = now + 100ms;
    busy_ = true;
    thread_.post([this, snapshot = copied ? copied : Snapshot::of(raw, geometry, id)] {
        busy_ = false;
        if (board_.on("cam1:ArrayCallbacks")) {
            show(snapshot);
        }
    });
}

Region Display::region_in(std::size_t columns, std::size_t rows) const {
    const auto extent = [this](char axis, std::size_t size) -> std::pair<std::size_t, std::size_t> {
        if (!board_.on(std::format("ROI1:Enable{}", axis))) {
            return {0, size};
        }
        const std::size_t first = std::min(board_.count(std::format("ROI1:Min{}", axis)), size - 1);
        return {first,
                std::clamp<std::size_t>(board_.count(std::format("ROI1:Size{}", axis)), 1, size - first)};
    };
    const auto [column, width] = extent('X', columns);
    const auto [row, height] = extent('Y', rows);
    return {column, row, width, height};
}

bool Display::takes_region(std::string_view block) const {
    return block == "ROI1:" || board_.text(pv(block, "NDArrayPort")) == region_port;
}

void Display::show_sizes(std::size_t columns, std::size_t rows) {
    const Region region = region_in(columns, rows);
    const std::size_t binned_columns = std::max<std::size_t>(region.columns / board_.count("ROI1:BinX"), 1);
    const std::size_t binned_rows = std::max<std::size_t>(region.rows / board_.count("ROI1:BinY"), 1);
    board_.set_count("ROI1:MaxSizeX_RBV", columns);
    board_.set_count("ROI1:MaxSizeY_RBV", rows);
    board_.set_count("ROI1:ArraySizeX_RBV", binned_columns);
    board_.set_count("ROI1:ArraySizeY_RBV", binned_rows);
    for (const std::string_view block : blocks) {
        // An image that is on show keeps its size until the next one replaces it.
        if (!board_.snapshot(block)) {
            board_.set_count(pv(block, "ArraySize0_RBV"), takes_region(block) ? binned_columns : columns);
            board_.set_count(pv(block, "ArraySize1_RBV"), takes_region(block) ? binned_rows : rows);
        }
    }
}

void Display::show(const std::shared_ptr<const Snapshot>& whole) {
    const std::uint64_t frames = whole->id - std::exchange(last_id_, whole->id);
    const auto cropped = [&] {
        return crop(whole->image, region_in(whole->image.columns, whole->image.rows));
    };
    for (const std::string_view block : blocks) {
        if (!board_.on(pv(block, "EnableCallbacks"))) {
            continue;
        }
        if (block == "Stats1:") {
            takes_region(block) ? show_statistics(cropped()) : show_statistics(whole->image);
        } else if (block != "ROI1:") {
            std::shared_ptr<const Snapshot> shown = whole;
            if (takes_region(block)) {
                const WordImage part = cropped();
                shown =
                    std::make_shared<Snapshot>(bin(part, std::min(board_.count("ROI1:BinX"), part.columns),
                                                   std::min(board_.count("ROI1:BinY"), part.rows)),
                                               whole->id, whole->timestamp);
            }
            board_.set_snapshot(block, shown);
            board_.set_count(pv(block, "ArraySize0_RBV"), shown->image.columns);
            board_.set_count(pv(block, "ArraySize1_RBV"), shown->image.rows);
        }
        board_.set_count(pv(block, "UniqueId_RBV"), whole->id);
        board_.add_count(pv(block, "DroppedArrays"), frames - std::min<std::uint64_t>(frames, 1));
        board_.add_count(pv(block, "ArrayCounter"), 1);
    }
}

void Display::show_statistics(const WordImage& image) {
    const ImageStatistics statistics = measure(image, board_.count("Stats1:BgdWidth"));
    const Alarm incomplete = statistics.unknown_pixels > 0 ? Alarm::minor : Alarm::none;
    for (const auto& [name, member] : statistic_channels) {
        board_.set(name, statistics.*member, std::isnan(statistics.*member) ? Alarm::invalid : incomplete);
    }
}

}  // namespace fccd
