#pragma once

#include <memory>
#include <tuple>

#include "processing/io/samples.h"
#include "processing/io/store/box3.h"

namespace fccd {

/// The samples of a box, in memory that belongs to someone else. Those of a row are adjacent.
template <typename Byte>
struct VoxelsAt {
    /// The sample at `box.low`.
    Byte* data = nullptr;
    SampleType type = SampleType::u16;
    Box3 box{};
    /// In bytes, from one voxel to the next along x, along y and along z.
    std::ptrdiff_t sample_stride = static_cast<std::ptrdiff_t>(sample_bytes(type));
    std::ptrdiff_t row_stride = box.size(2) * sample_stride;
    std::ptrdiff_t plane_stride = box.size(1) * row_stride;

    /// In the box's coordinates.
    template <typename T = std::byte>
    [[nodiscard]] auto* at(std::ptrdiff_t z, std::ptrdiff_t y, std::ptrdiff_t x) const {
        return reinterpret_cast<std::conditional_t<std::is_const_v<Byte>, const T, T>*>(
            data + (z - box.low[0]) * plane_stride + (y - box.low[1]) * row_stride +
            (x - box.low[2]) * sample_stride);
    }
    [[nodiscard]] std::span<Byte> row(std::ptrdiff_t z, std::ptrdiff_t y) const {
        return {at(z, y, box.low[2]), static_cast<std::size_t>(box.size(2) * sample_stride)};
    }
    /// What it has of `wanted`.
    [[nodiscard]] VoxelsAt part(const Box3& wanted) const {
        VoxelsAt result = *this;
        result.box = box & wanted;
        result.data = result.box.empty() ? data : at(result.box.low[0], result.box.low[1], result.box.low[2]);
        return result;
    }
    /// The same samples under other coordinates.
    [[nodiscard]] VoxelsAt moved(const Index3& by) const {
        VoxelsAt result = *this;
        result.box = box.moved(by);
        return result;
    }
    operator VoxelsAt<const std::byte>() const
        requires(!std::is_const_v<Byte>)
    {
        return {data, type, box, sample_stride, row_stride, plane_stride};
    }
};

using VoxelView = VoxelsAt<const std::byte>;
using VoxelSpan = VoxelsAt<std::byte>;

/// Bytes that are not zeroed, and that copies share.
class SharedBytes {
public:
    using value_type = std::byte;

    /// Loses the contents.
    void resize(std::size_t size);
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::byte* begin() const { return data_.get(); }
    [[nodiscard]] std::byte* end() const { return data_.get() + size_; }

    /// Of the large ones that were freed last, this many are kept for reuse.
    static constexpr std::size_t spares = 3;

private:
    std::shared_ptr<std::byte> data_;
    std::size_t size_ = 0;
};

/// The samples of a box, in C order. Copies share them. A task graph can pack it.
struct Voxels {
    Voxels() = default;
    /// The samples are indeterminate.
    Voxels(SampleType sample_type, const Box3& place) : type{sample_type}, box{place} {
        bytes.resize(box.voxels() * sample_bytes(type));
    }
    /// A copy, in that type.
    Voxels(SampleType sample_type, const VoxelView& from);

    [[nodiscard]] VoxelView view() const { return {bytes.begin(), type, box}; }
    [[nodiscard]] VoxelSpan span() const { return {bytes.begin(), type, box}; }
    auto fields(this auto& self) { return std::tie(self.type, self.box, self.bytes); }

    SampleType type = SampleType::u16;
    Box3 box{};
    SharedBytes bytes{};
};

/// Copies what the two boxes share. Between types it goes through floats, as `store_samples` rounds them.
void copy_voxels(const VoxelView& from, const VoxelSpan& to);
/// Fills what lies outside `known` with the nearest voxel inside it. The two must overlap.
void repeat_edges(const VoxelSpan& voxels, const Box3& known);

}  // namespace fccd
