#include <limits>
#include <utility>

#include "processing/core/buffer.h"
#include "processing/volume/filters.h"
#include "processing/volume/stencil.h"

namespace fccd::volume {
namespace {

/// To or from unsigned integers that sort as the signed or real samples do, with NaN beyond infinity.
template <typename T>
void recode_as(const VoxelView& from, const VoxelSpan& to, bool back) {
    constexpr T sign = T{1} << (std::numeric_limits<T>::digits - 1);
    const T turned = from.type >= SampleType::f32 ? static_cast<T>(~T{0}) : sign;
    const T negative = back ? 0 : sign;
    std::ranges::transform(view_as<const T>(std::span{from.data, from.box.voxels() * sizeof(T)}),
                           reinterpret_cast<T*>(to.data),
                           [=](T bits) -> T { return bits ^ ((bits & sign) == negative ? turned : sign); });
}

void recode(const VoxelView& from, const VoxelSpan& to, bool back) {
    constexpr std::array by_size{recode_as<std::uint8_t>, recode_as<std::uint16_t>, recode_as<std::uint32_t>,
                                 recode_as<std::uint64_t>};
    by_size.at(std::countr_zero(sample_bytes(from.type)))(from, to, back);
}

class RankFilter : public Filter {
public:
    RankFilter(Rank rank, const Index3& radius) : rank_{rank}, window_{Box3{{}, {1, 1, 1}}.grown(radius)} {}

    [[nodiscard]] Index3 reach() const override { return negated(window_.low); }
    [[nodiscard]] SampleType output_type(SampleType given) const override { return given; }
    [[nodiscard]] SampleType input_type(SampleType given) const override {
        const bool too_many_to_count =
            rank_ == Rank::median && sample_bytes(given) == 1 && window_.voxels() > 255;
        return too_many_to_count ? SampleType::i16 : given;
    }

    void apply(const VoxelView& input, const VoxelSpan& output) const override {
        if (input.type < SampleType::f32 && std::to_underlying(input.type) % 2 == 0) {
            apply_to_unsigned(input, output);
            return;
        }
        const Voxels keys{input.type, input.box};
        recode(input, keys.span(), false);
        const Voxels wide{input.type, input.type == output.type ? Box3{} : output.box};
        const VoxelSpan result = input.type == output.type ? output : wide.span();
        apply_to_unsigned(keys.view(), result);
        recode(result, result, true);
        copy_voxels(wide.view(), output);
    }

private:
    void apply_to_unsigned(const VoxelView& input, const VoxelSpan& output) const {
        if (rank_ != Rank::median) {
            apply_separably(rank_kernel(rank_, input.sample_stride), box_weights(reach()), input, output);
            return;
        }
        const bool of_27 = reach() == Index3{1, 1, 1};
        std::vector<Tap> taps;
        window_.grown({0, 0, of_27 ? -1 : 0}).for_each([&](const Index3& offset) {
            taps.push_back(tap_at(input, offset, 1));
        });
        apply_taps(rank_kernel(of_27 ? Rank::median_of_27 : rank_, input.sample_stride), taps, input, output);
    }

    Rank rank_;
    Box3 window_;
};

}  // namespace

Chain median(const Index3& radius) {
    return {std::make_shared<RankFilter>(Rank::median, radius)};
}

Chain minimum(const Index3& radius) {
    return {std::make_shared<RankFilter>(Rank::minimum, radius)};
}

Chain maximum(const Index3& radius) {
    return {std::make_shared<RankFilter>(Rank::maximum, radius)};
}

}  // namespace fccd::volume
