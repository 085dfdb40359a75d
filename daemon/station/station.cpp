#include "daemon/station/station.h"

#include <algorithm>

#include "processing/core/text.h"

namespace fccd {

std::size_t Channel::index_of(const Value& value) const {
    const auto choices = split(row.range, "|");
    return static_cast<std::size_t>(std::ranges::find(choices, std::get<std::string>(value)) -
                                    choices.begin());
}

std::string Channel::choice(std::size_t index) const {
    const auto choices = split(row.range, "|");
    return std::string{index < choices.size() ? choices[index] : ""};
}

std::shared_ptr<Snapshot> Snapshot::of(const ReducedFrame& raw, const Geometry& geometry, std::uint64_t id) {
    auto snapshot = std::make_shared<Snapshot>(
        WordImage{geometry.columns(), geometry.rows(), {raw.raw.begin(), raw.raw.end()}}, id, raw.timestamp);
    // A missing frame is unknown throughout.
    snapshot->image.words.resize(geometry.pixels(), pixel_word::bad_bit);
    return snapshot;
}

}  // namespace fccd
