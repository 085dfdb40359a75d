#include <algorithm>
#include <cstring>
#include <mutex>

#include "processing/core/error.h"
#include "processing/io/store/chunk_source.h"
#include "processing/io/store/tiff_series.h"
#include "processing/io/tiff_reader.h"

namespace fccd {
namespace {

class TiffSource : public ChunkSource {
public:
    explicit TiffSource(TiffSeries series) : planes_{std::move(series.planes)} {
        layout = std::move(series.layout);
        const std::size_t count = page_of(planes_.front(), 0).levels();
        scratch_chunks = 3 * tiff_->page().channels;
        reads_any_box = tiff_->has_plain_rows();
        for (std::size_t level = 0; level < count; ++level) {
            const TiffReader& tiff = page_of(planes_.front(), level);
            Extent shape = layout.shape;
            shape.y = level == 0 ? shape.y : tiff.page().rows;
            shape.x = level == 0 ? shape.x : tiff.page().columns;
            const TiffReader::Window block = tiff.cheapest_window();
            levels.push_back({shape, {1, 1, 1, block.rows, block.columns}});
            check_level(levels.back(), layout.type, file_.string());
            levels.back().settle_scale(layout.shape);
        }
    }

    void read(const ChunkId& id, std::span<std::byte> samples) override {
        const std::scoped_lock lock{mutex_};
        read_plane({id.level, id.place.t, id.place.c},
                   {samples.data(), layout.type, levels.at(id.level).box_of(id.place)});
    }

    void read_box(const StackId& stack, const VoxelSpan& into) override {
        const std::scoped_lock lock{mutex_};
        for (Box3 plane = into.box; !plane.empty(); ++plane.low[0]) {
            read_plane(stack, into.part(plane));
        }
    }

private:
    /// Fills the first plane of `into`, whose rows are adjacent.
    void read_plane(const StackId& stack, const VoxelSpan& into) {
        const Level& level = levels.at(stack.level);
        const Extent at = Extent::of(stack.t, stack.c, into.box.low);
        const Extent size = Extent::of(1, 1, into.box.sizes());
        const std::span samples{into.data, size.y * into.row_stride};
        const TiffSeries::Plane& plane = planes_.at((at.t * level.shape.c + at.c) * level.shape.z + at.z);
        TiffReader& tiff = page_of(plane, stack.level);
        const TiffReader::Page& page = tiff.page();
        if (page.columns != level.shape.x || page.rows != level.shape.y || page.type != layout.type ||
            plane.sample >= page.channels) {
            throw InputError{"page {} of {} differs in size or type from the image that it belongs to",
                             plane.page, plane.file.string()};
        }
        const TiffReader::Window window{at.x, at.y, size.x, size.y};
        if (page.channels == 1) {
            tiff.read(window, samples);
            return;
        }
        const std::size_t bytes = sample_bytes(layout.type);
        colours_.resize(samples.size() * page.channels);
        tiff.read(window, colours_);
        for (std::size_t pixel = 0; pixel < samples.size() / bytes; ++pixel) {
            std::memcpy(&samples[pixel * bytes], &colours_[(pixel * page.channels + plane.sample) * bytes],
                        bytes);
        }
    }

    TiffReader& page_of(const TiffSeries::Plane& plane, std::size_t level) {
        if (!tiff_ || file_ != plane.file) {
            tiff_ = std::make_unique<TiffReader>(plane.file);
            file_ = plane.file;
        }
        tiff_->go_to(plane.page, level);
        return *tiff_;
    }

    std::vector<TiffSeries::Plane> planes_;
    std::mutex mutex_;
    std::filesystem::path file_;
    std::unique_ptr<TiffReader> tiff_;
    std::vector<std::byte> colours_;
};

}  // namespace

std::unique_ptr<ChunkSource> open_tiff(const std::filesystem::path& path) {
    std::vector<TiffSeries> images = describe_tiff(path);
    return open_tiff(std::move(images[own_series(images, path)]));
}

std::unique_ptr<ChunkSource> open_tiff(TiffSeries series) {
    return std::make_unique<TiffSource>(std::move(series));
}

}  // namespace fccd
