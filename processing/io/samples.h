#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fccd {

/// How a file stores one number.
enum class SampleType : std::uint8_t { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

[[nodiscard]] std::size_t sample_bytes(SampleType type);
/// The largest value of an integer type, and infinity for the others.
[[nodiscard]] double largest_sample(SampleType type);

/// Converts `values.size()` samples. They may lie at the very end of the memory of `values`.
void convert_samples(SampleType type, std::span<const std::byte> samples, std::span<float> values);

/// The other way. For an integer type, values are rounded half to even and clamped, and NaN becomes 0.
void store_samples(std::span<const float> values, SampleType type, std::span<std::byte> samples);

/// Sets every sample to one value, which is not first narrowed to a float.
void fill_samples(long double value, SampleType type, std::span<std::byte> samples);

/// Has `read` fill a span of bytes with samples, and leaves them converted in `values`. Narrow samples are
/// read into `values` itself, which saves a second image of memory.
template <typename Read>
void read_converted(SampleType type, std::span<float> values, Read read) {
    const std::size_t bytes = values.size() * sample_bytes(type);
    std::vector<std::byte> wide(bytes > values.size_bytes() ? bytes : 0);
    const std::span<std::byte> samples = wide.empty() ? std::as_writable_bytes(values).last(bytes) : wide;
    read(samples);
    convert_samples(type, samples, values);
}

}  // namespace fccd
