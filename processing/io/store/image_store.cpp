#include "processing/io/store/image_store.h"

#include <algorithm>
#include <fstream>

#include "processing/core/error.h"
#include "processing/io/tiff_reader.h"

namespace fccd {
namespace {

Box3 window_in(const Level& level, const Extent& corner, std::size_t columns, std::size_t rows) {
    const Box3 box = Box3{{}, Extent{1, 1, 1, rows, columns}.zyx()}.moved(corner.zyx());
    if ((box & level.box()) != box) {
        throw std::out_of_range{"a window reaches beyond its image"};
    }
    return box;
}

}  // namespace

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
    trim();
}

void ImageStore::trim() {
    while (held_bytes_ > cache_bytes_ && by_use_.size() > 1) {
        drop(by_use_.back());
    }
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
    trim();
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
    return chunks_under({level, corner.t, corner.c}, window_in(levels().at(level), corner, columns, rows));
}

Image ImageStore::read(std::size_t level, const Extent& corner, std::size_t columns, std::size_t rows) {
    Image image{columns, rows, std::vector<float>(columns * rows)};
    copy_chunks({level, corner.t, corner.c},
                {std::as_writable_bytes(std::span{image.values}).data(), SampleType::f32,
                 window_in(levels().at(level), corner, columns, rows)});
    return image;
}

std::vector<ChunkId> ImageStore::chunks_under(const StackId& stack, const Box3& box) const {
    const Level& level = levels().at(stack.level);
    if (stack.t >= level.shape.t || stack.c >= level.shape.c) {
        throw std::out_of_range{"an image has no such time or channel"};
    }
    std::vector<ChunkId> ids;
    (box & level.box()).cells(level.chunk.zyx()).for_each([&](const Index3& place) {
        ids.push_back({stack.level, Extent::of(stack.t / level.chunk.t, stack.c / level.chunk.c, place)});
    });
    return ids;
}

void ImageStore::copy_chunks(const StackId& stack, const VoxelSpan& into) {
    const Level& level = levels().at(stack.level);
    const std::size_t first = level.chunk.offset_of({stack.t % level.chunk.t, stack.c % level.chunk.c});
    for (const ChunkId& id : chunks_under(stack, into.box)) {
        const Chunk samples = chunk(id);
        const VoxelView whole{samples->data() + first * sample_bytes(layout().type), layout().type,
                              level.box_of(id.place)};
        copy_voxels(whole.part(level.box()), into);
    }
}

void ImageStore::read(const StackId& stack, const VoxelSpan& into) {
    const Box3 inside = into.box & levels().at(stack.level).box();
    if (inside.empty()) {
        throw std::out_of_range{"a box lies outside its image"};
    }
    if (!reads_any_box() || stack.level > 0) {
        copy_chunks(stack, into);
    } else if (const VoxelSpan dense{into.data, layout().type, inside};
               into.box == inside && into.type == dense.type && into.row_stride == dense.row_stride &&
               into.plane_stride == dense.plane_stride) {
        source_->read_box(stack, into);
    } else {
        Voxels plane{layout().type, {inside.low, {inside.low[0] + 1, inside.high[1], inside.high[2]}}};
        for (; plane.box.low[0] < inside.high[0]; plane.box = plane.box.moved({1, 0, 0})) {
            source_->read_box(stack, plane.span());
            copy_voxels(plane.view(), into);
        }
    }
    repeat_edges(into, inside);
}

Voxels ImageStore::read(const StackId& stack, const Box3& box, SampleType type) {
    Voxels voxels{type, box};
    read(stack, voxels.span());
    return voxels;
}

}  // namespace fccd
