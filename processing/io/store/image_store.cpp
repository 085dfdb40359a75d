#include "processing/io/store/image_store.h"

#include <algorithm>
#include <fstream>

#include "processing/core/error.h"
#include "processing/io/tiff_reader.h"

namespace fccd {

std::unique_ptr<ChunkSource> open_image(const std::filesystem::path& path) {
    if (is_zarr(path)) {
        return open_zarr(path);
    }
    if (!ImageStore::recognises(path)) {
        throw InputError{"{} {}", path.string(),
                         std::filesystem::exists(path) ? "is neither a TIFF file nor an OME-Zarr folder"
                                                       : "does not exist"};
    }
    return open_tiff(path);
}

ImageStore::ImageStore(const std::filesystem::path& path, std::size_t cache_bytes)
    : ImageStore{open_image(path), cache_bytes} {}

ImageStore::ImageStore(std::unique_ptr<ChunkSource> source, std::size_t cache_bytes)
    : source_{std::move(source)}, cache_bytes_{cache_bytes} {}

ImageStore::~ImageStore() {
    const std::scoped_lock lock{mutex_};
    waiting_.clear();
}

bool ImageStore::recognises(const std::filesystem::path& path) {
    std::array<char, 4> start{};
    std::ifstream{path, std::ios::binary}.read(start.data(), start.size());
    return is_zarr(path) || TiffReader::recognises({start.data(), start.size()});
}

std::size_t ImageStore::chunk_bytes(std::size_t level) const {
    return levels().at(level).chunk.samples() * sample_bytes(layout().type);
}

void ImageStore::set_cache_bytes(std::size_t bytes) {
    const std::scoped_lock lock{mutex_};
    cache_bytes_ = bytes;
}

void ImageStore::drop(ChunkId id) {
    if (const auto found = entries_.find(id); found != entries_.end()) {
        held_bytes_ -= chunk_bytes(id.level);
        by_use_.erase(found->second.place);
        entries_.erase(found);
    }
}

ImageStore::Chunk ImageStore::chunk(const ChunkId& id) {
    std::unique_lock lock{mutex_};
    if (const auto found = entries_.find(id); found != entries_.end()) {
        by_use_.splice(by_use_.begin(), by_use_, found->second.place);
        const std::shared_future<Chunk> coming = found->second.chunk;
        lock.unlock();
        return coming.get();
    }
    std::promise<Chunk> promise;
    entries_.emplace(id, Entry{promise.get_future(), by_use_.insert(by_use_.begin(), id)});
    held_bytes_ += chunk_bytes(id.level);
    while (held_bytes_ > cache_bytes_ && by_use_.size() > 1) {
        drop(by_use_.back());
    }
    lock.unlock();
    try {
        auto samples = std::make_shared<std::vector<std::byte>>(chunk_bytes(id.level));
        ++reads_;
        source_->read(id, *samples);
        promise.set_value(samples);
        return samples;
    } catch (const std::exception&) {
        promise.set_exception(std::current_exception());
        lock.lock();
        drop(id);
        throw;
    }
}

bool ImageStore::holds(const ChunkId& id) {
    const std::scoped_lock lock{mutex_};
    return entries_.contains(id);
}

void ImageStore::prefetch(std::vector<ChunkId> ids) {
    const std::scoped_lock lock{mutex_};
    waiting_.assign(ids.begin(), ids.end());
    (prefetcher_ ? *prefetcher_ : prefetcher_.emplace()).post([this] { prefetch_waiting(); });
}

void ImageStore::prefetch_waiting() {
    for (std::unique_lock lock{mutex_}; !waiting_.empty(); lock.lock()) {
        const ChunkId id = waiting_.front();
        waiting_.pop_front();
        lock.unlock();
        try {
            std::ignore = chunk(id);
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever needs the chunk gets the error
        }
    }
}

std::vector<ChunkId> ImageStore::chunks_under(std::size_t level, const Extent& corner, std::size_t columns,
                                              std::size_t rows) const {
    const auto& [shape, size] = levels().at(level);
    if (corner.t >= shape.t || corner.c >= shape.c || corner.z >= shape.z || corner.y + rows > shape.y ||
        corner.x + columns > shape.x) {
        throw std::out_of_range{"a window reaches beyond its image"};
    }
    std::vector<ChunkId> ids;
    for (std::size_t y = corner.y / size.y; y * size.y < corner.y + rows; ++y) {
        for (std::size_t x = corner.x / size.x; x * size.x < corner.x + columns; ++x) {
            ids.push_back({level, {corner.t / size.t, corner.c / size.c, corner.z / size.z, y, x}});
        }
    }
    return ids;
}

Image ImageStore::read(std::size_t level, const Extent& corner, std::size_t columns, std::size_t rows) {
    Image image{columns, rows, std::vector<float>(columns * rows)};
    const Extent& size = levels().at(level).chunk;
    const std::size_t bytes = sample_bytes(layout().type);
    for (const ChunkId& id : chunks_under(level, corner, columns, rows)) {
        const Chunk samples = chunk(id);
        const std::size_t left = std::max(corner.x, id.place.x * size.x);
        const std::size_t width = std::min(corner.x + columns, (id.place.x + 1) * size.x) - left;
        for (std::size_t y = std::max(corner.y, id.place.y * size.y);
             y < std::min(corner.y + rows, (id.place.y + 1) * size.y); ++y) {
            const std::size_t first = size.offset_of(
                {corner.t % size.t, corner.c % size.c, corner.z % size.z, y % size.y, left % size.x});
            convert_samples(
                layout().type, std::span{*samples}.subspan(first * bytes, width * bytes),
                std::span{image.values}.subspan((y - corner.y) * columns + left - corner.x, width));
        }
    }
    return image;
}

}  // namespace fccd
