#include "processing/mosaic/tile_cache.h"

#include <malloc.h>

#include <utility>

#include "processing/core/error.h"

namespace fccd::mosaic {
namespace {

template <typename T>
void keep_greater(std::span<std::byte> greatest, std::span<const std::byte> plane) {
    const std::span<T> values = view_as<T>(greatest);
    std::ranges::transform(values, view_as<const T>(plane), values.begin(),
                           [](T a, T b) { return a < b ? b : a; });
}

auto projector_of(SampleType type) {
    switch (type) {
        case SampleType::u8:
            return keep_greater<std::uint8_t>;
        case SampleType::u16:
            return keep_greater<std::uint16_t>;
        case SampleType::i16:
            return keep_greater<std::int16_t>;
        default:
            return keep_greater<float>;
    }
}

}  // namespace

TileCache::TileCache(ImageLayout layout)
    : layout_{std::move(layout)},
      plane_bytes_{layout_.shape.x * layout_.shape.y * sample_bytes(layout_.type)} {}

void TileCache::set_capacity(std::size_t planes) {
    capacity_ = std::max(planes, least_planes);
    if (slots_.size() > capacity_) {
        held_.clear();
        slots_.clear();
        blocks_.clear();
        unused_ = {};
    }
    ::malloc_trim(0);
}

std::list<TileCache::Slot>::iterator TileCache::free_slot() {
    if (slots_.size() < capacity_) {
        if (unused_.empty()) {
            const std::size_t planes =
                std::clamp<std::size_t>(32 * mebibyte / plane_bytes_, 1, capacity_ - slots_.size());
            blocks_.emplace_back().resize(planes * plane_bytes_);
            unused_ = blocks_.back().bytes();
        }
        slots_.push_back({std::nullopt, unused_.first(plane_bytes_)});
        unused_ = unused_.subspan(plane_bytes_);
    }
    if (const auto key = std::exchange(slots_.back().key, std::nullopt)) {
        held_.erase(*key);
    }
    return std::prev(slots_.end());
}

TileView TileCache::view(const Tile& tile, Extent plane) {
    const Extent& shape = layout_.shape;
    plane.z = shape.z == 1 ? 0 : plane.z;
    const Key key{tile.id, plane};
    auto held = held_.find(key);
    if (held == held_.end()) {
        const auto slot = free_slot();
        const auto stack = std::span{tile.planes}.subspan((plane.t * shape.c + plane.c) * shape.z, shape.z);
        read(stack[plane.z == projection ? 0 : plane.z], slot->samples);
        for (std::size_t z = 1; plane.z == projection && z < shape.z; ++z) {
            other_plane_.resize(plane_bytes_);
            read(stack[z], other_plane_);
            projector_of(layout_.type)(slot->samples, other_plane_);
        }
        slot->key = key;
        held = held_.emplace(key, slot).first;
    }
    slots_.splice(slots_.begin(), slots_, held->second);
    return {held->second->samples,
            layout_.type,
            {0, 0, static_cast<Index>(shape.x), static_cast<Index>(shape.y)}};
}

void TileCache::read(const TiffSeries::Plane& plane, std::span<std::byte> samples) {
    TiffReader& reader = reader_ && open_file_ == plane.file ? *reader_ : reader_.emplace(plane.file);
    open_file_ = plane.file;
    reader.go_to(plane.page);
    const TiffReader::Page& page = reader.page();
    if (page.columns != layout_.shape.x || page.rows != layout_.shape.y || page.type != layout_.type ||
        plane.sample >= page.channels) {
        throw InputError{"page {} of {} is not of the size or the type of the tiles", plane.page,
                         plane.file.string()};
    }
    if (page.channels == 1) {
        reader.read(samples);
        return;
    }
    colours_.resize(page.bytes());
    reader.read(std::span{colours_});
    const std::size_t size = sample_bytes(page.type);
    for (std::size_t byte = 0; byte < size; ++byte) {
        for (std::size_t i = 0; i < samples.size(); i += size) {
            samples[i + byte] = colours_[i * page.channels + plane.sample * size + byte];
        }
    }
}

}  // namespace fccd::mosaic
