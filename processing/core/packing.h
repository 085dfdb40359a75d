#pragma once

#include <ranges>
#include <tuple>

#include "processing/core/buffer.h"

/// Turns values into bytes and back, for another rank of the same program.
///
/// A packable type is trivially copyable, a vector or string of packable ones, or a struct that names its
/// packable members: `auto fields(this auto& self) { return std::tie(self.box, self.samples); }`.
namespace fccd::packing {

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

template <typename T>
concept Sequence = !Plain<T> && std::ranges::contiguous_range<T>;

/// Calls `take` with each run of bytes that stands for `value`.
template <typename T, typename Take>
void for_each_run(const T& value, const Take& take) {
    if constexpr (Plain<T>) {
        take(bytes_of(value));
    } else if constexpr (Sequence<T>) {
        take(bytes_of(value.size()));
        if constexpr (Plain<typename T::value_type>) {
            take(std::as_bytes(std::span{value}));
        } else {
            for (const auto& element : value) {
                for_each_run(element, take);
            }
        }
    } else {
        std::apply([&](const auto&... field) { (for_each_run(field, take), ...); }, value.fields());
    }
}

template <typename T>
[[nodiscard]] std::size_t size_of(const T& value) {
    std::size_t size = 0;
    for_each_run(value, [&](std::span<const std::byte> run) { size += run.size(); });
    return size;
}

template <typename T>
void pack(const T& value, Buffer& into) {
    for_each_run(value, [&](std::span<const std::byte> run) { into.append(run); });
}

/// Moves `bytes` on past the value.
template <typename T>
void unpack(std::span<const std::byte>& bytes, T& value) {
    const auto fill = [&](std::span<std::byte> target) {
        std::copy_n(bytes.begin(), target.size(), target.begin());
        bytes = bytes.subspan(target.size());
    };
    if constexpr (Plain<T>) {
        fill(std::as_writable_bytes(std::span{&value, 1}));
    } else if constexpr (Sequence<T>) {
        std::size_t size = 0;
        unpack(bytes, size);
        value.resize(size);
        if constexpr (Plain<typename T::value_type>) {
            fill(std::as_writable_bytes(std::span{value}));
        } else {
            for (auto& element : value) {
                unpack(bytes, element);
            }
        }
    } else {
        std::apply([&](auto&... field) { (unpack(bytes, field), ...); }, value.fields());
    }
}

}  // namespace fccd::packing
