#include "processing/io/samples.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

#include "processing/core/vectorised.h"

namespace fccd {
namespace {

/// In the order of SampleType.
using Types = std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
                         std::uint64_t, std::int64_t, float, double>;

template <typename T>
[[gnu::always_inline]] inline void convert(std::span<const std::byte> samples, std::span<float> values) {
    // Through a small copy, which cannot overlap the output, so that the loop is vectorised.
    std::array<T, 256> piece{};
    for (std::size_t first = 0; first < values.size(); first += piece.size()) {
        const std::size_t count = std::min(piece.size(), values.size() - first);
        std::memcpy(piece.data(), &samples[first * sizeof(T)], count * sizeof(T));
        std::ranges::transform(std::span{piece}.first(count), &values[first],
                               [](T sample) { return static_cast<float>(sample); });
    }
}

template <typename T>
[[gnu::always_inline]] inline void store(std::span<const float> values, std::byte* __restrict samples) {
    // Floats hold the limits of the narrow types exactly, and only those are vectorised.
    using Real = std::conditional_t<sizeof(T) <= 2, float, long double>;
    using Whole = std::conditional_t<sizeof(T) <= 2, std::int32_t, T>;
    for (std::size_t i = 0; i < values.size(); ++i) {
        T sample{};
        if constexpr (std::is_integral_v<T>) {
            constexpr Real lowest = std::numeric_limits<T>::min();
            constexpr Real highest = std::numeric_limits<T>::max();
            const Real known = std::isnan(values[i]) ? 0 : values[i];
            const Real floored = known > lowest ? known : lowest;
            sample = static_cast<T>(static_cast<Whole>(std::rint(floored < highest ? floored : highest)));
        } else {
            sample = values[i];
        }
        std::memcpy(samples + i * sizeof(T), &sample, sizeof(T));
    }
}

template <typename T>
void fill(long double value, std::span<std::byte> samples) {
    if constexpr (std::is_integral_v<T>) {
        value = std::isnan(value) ? 0
                                  : std::clamp<long double>(value, std::numeric_limits<T>::min(),
                                                            std::numeric_limits<T>::max());
    }
    const auto sample = static_cast<T>(value);
    for (std::size_t i = 0; i < samples.size() / sizeof(T); ++i) {
        std::memcpy(&samples[i * sizeof(T)], &sample, sizeof(T));
    }
}

struct Traits {
    std::size_t bytes;
    double largest;
};

constexpr auto traits = std::apply(
    []<typename... T>(T...) {
        return std::array{Traits{sizeof(T), std::is_integral_v<T>
                                                ? static_cast<double>(std::numeric_limits<T>::max())
                                                : std::numeric_limits<double>::infinity()}...};
    },
    Types{});

/// Calls `use` with a value of the type. All is inlined, so that it is compiled for each of a caller's
/// targets.
template <typename... T>
[[gnu::always_inline]] inline void with_type(std::tuple<T...> /*all*/, SampleType type, auto use) {
    int index = 0;
    ((index++ == std::to_underlying(type) ? use(T{}) : void()), ...);
}

FCCD_VECTORISED void convert_any(SampleType type, std::span<const std::byte> samples,
                                 std::span<float> values) {
    with_type(Types{}, type, [&]<typename T> [[gnu::always_inline]] (T) { convert<T>(samples, values); });
}

FCCD_VECTORISED void store_any(std::span<const float> values, SampleType type, std::byte* samples) {
    with_type(Types{}, type, [&]<typename T> [[gnu::always_inline]] (T) { store<T>(values, samples); });
}

}  // namespace

std::size_t sample_bytes(SampleType type) {
    return traits.at(std::to_underlying(type)).bytes;
}

double largest_sample(SampleType type) {
    return traits.at(std::to_underlying(type)).largest;
}

void convert_samples(SampleType type, std::span<const std::byte> samples, std::span<float> values) {
    convert_any(type, samples, values);
}

void store_samples(std::span<const float> values, SampleType type, std::span<std::byte> samples) {
    store_any(values, type, samples.data());
}

void fill_samples(long double value, SampleType type, std::span<std::byte> samples) {
    with_type(Types{}, type, [&]<typename T>(T) { fill<T>(value, samples); });
}

}  // namespace fccd
