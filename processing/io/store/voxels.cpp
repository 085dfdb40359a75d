#include "processing/io/store/voxels.h"

#include <sys/mman.h>

#include <deque>
#include <mutex>

#include "processing/core/buffer.h"

namespace fccd {
namespace {

/// Large blocks come straight from the system: in the heap, their holes would count against a memory limit.
/// The system clears each anew, so freed ones are kept, as far as that does not raise the peak.
class Mappings {
public:
    /// Perhaps a little larger than `size`.
    std::span<std::byte> take(std::size_t size) {
        const std::scoped_lock lock{mutex_};
        const auto waste = [size](std::span<std::byte> spare) { return spare.size() - size; };
        const auto best = std::ranges::min_element(spares_, {}, waste);
        std::span<std::byte> block;
        if (best != spares_.end() && waste(*best) <= size / 8) {
            block = *best;
            spare_bytes_ -= block.size();
            spares_.erase(best);
        } else {
            void* const data =
                ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (data == MAP_FAILED) {
                throw std::bad_alloc{};
            }
            ::madvise(data, size, MADV_HUGEPAGE);
            block = {static_cast<std::byte*>(data), size};
        }
        lent_bytes_ += block.size();
        peak_bytes_ = std::max(peak_bytes_, lent_bytes_);
        trim();
        return block;
    }

    void give_back(std::span<std::byte> block) {
        constexpr std::size_t largest_spare = 64 * mebibyte;
        const std::scoped_lock lock{mutex_};
        lent_bytes_ -= block.size();
        if (block.size() > largest_spare) {
            ::munmap(block.data(), block.size());
        } else {
            spares_.push_front(block);
            spare_bytes_ += block.size();
        }
        trim();
    }

private:
    void trim() {
        for (; spares_.size() > SharedBytes::spares; spares_.pop_back()) {
            std::size_t beyond_usual = spare_bytes_;
            for (std::size_t i = 0; i < SharedBytes::spares; ++i) {
                beyond_usual -= spares_[i].size();
            }
            if (beyond_usual <= std::min(lent_bytes_, peak_bytes_ - lent_bytes_)) {
                return;
            }
            spare_bytes_ -= spares_.back().size();
            ::munmap(spares_.back().data(), spares_.back().size());
        }
    }

    std::mutex mutex_;
    /// The last to be freed first.
    std::deque<std::span<std::byte>> spares_;
    std::size_t spare_bytes_ = 0;
    std::size_t lent_bytes_ = 0;
    std::size_t peak_bytes_ = 0;
};

}  // namespace

void SharedBytes::resize(std::size_t size) {
    static const auto mappings = std::make_shared<Mappings>();
    size_ = size;
    if (size <= mebibyte) {
        data_ = {static_cast<std::byte*>(::operator new(size)),
                 [](std::byte* data) { ::operator delete(data); }};
        return;
    }
    const std::span<std::byte> block = mappings->take(Buffer::capacity_for(size));
    data_ = {block.data(), [block, home = mappings](std::byte* /*data*/) { home->give_back(block); }};
}

Voxels::Voxels(SampleType sample_type, const VoxelView& from) : Voxels{sample_type, from.box} {
    copy_voxels(from, span());
}

void copy_voxels(const VoxelView& from, const VoxelSpan& to) {
    const VoxelView source = from.part(to.box);
    const VoxelSpan target = to.part(from.box);
    const Box3& box = source.box;
    std::vector<float> values(from.type == to.type ? 0 : box.size(2));
    for (std::ptrdiff_t z = box.low[0]; z < box.high[0] && !box.empty(); ++z) {
        for (std::ptrdiff_t y = box.low[1]; y < box.high[1]; ++y) {
            if (from.type == to.type) {
                std::ranges::copy(source.row(z, y), target.row(z, y).begin());
            } else if (to.type == SampleType::f32) {
                convert_samples(from.type, source.row(z, y), view_as<float>(target.row(z, y)));
            } else {
                convert_samples(from.type, source.row(z, y), values);
                store_samples(values, to.type, target.row(z, y));
            }
        }
    }
}

void repeat_edges(const VoxelSpan& voxels, const Box3& known) {
    const Box3& all = voxels.box;
    const Box3 inner = all & known;
    const auto nearest = [&](std::ptrdiff_t place, std::size_t axis) {
        return std::clamp(place, inner.low[axis], inner.high[axis] - 1);
    };
    for (std::ptrdiff_t z = inner.low[0]; z < inner.high[0] && inner.size(2) < all.size(2); ++z) {
        for (std::ptrdiff_t y = inner.low[1]; y < inner.high[1]; ++y) {
            for (const auto& [first, end] :
                 {std::pair{all.low[2], inner.low[2]}, {inner.high[2], all.high[2]}}) {
                for (std::ptrdiff_t x = first; x < end; ++x) {
                    std::copy_n(voxels.at(z, y, nearest(x, 2)), voxels.sample_stride, voxels.at(z, y, x));
                }
            }
        }
    }
    for (std::ptrdiff_t z = all.low[0]; z < all.high[0]; ++z) {
        for (std::ptrdiff_t y = all.low[1]; y < all.high[1]; ++y) {
            if (nearest(z, 0) != z || nearest(y, 1) != y) {
                std::ranges::copy(voxels.row(nearest(z, 0), nearest(y, 1)), voxels.row(z, y).begin());
            }
        }
    }
}

}  // namespace fccd
