#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace fccd {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

template <typename T>
std::span<const std::byte> bytes_of(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    return std::as_bytes(std::span{&value, 1});
}

template <typename T>
T from_bytes(std::span<const std::byte> bytes) {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, bytes.first(sizeof value).data(), sizeof value);
    return value;
}

/// Views suitably aligned bytes as elements of type T.
template <typename T, typename Byte>
std::span<T> view_as(std::span<Byte> bytes) {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Cache-line aligned bytes that are never zeroed and never shrink, so that reuse costs nothing.
class Buffer {
public:
    static constexpr std::size_t alignment = 64;

    /// The memory that a buffer of `size` bytes takes.
    [[nodiscard]] static std::size_t capacity_for(std::size_t size);
    /// That much memory, for `std::free` to release.
    [[nodiscard]] static void* allocate(std::size_t size);

    /// Keeps the contents. New bytes are indeterminate.
    void resize(std::size_t size);
    void append(std::span<const std::byte> bytes);
    void clear() { size_ = 0; }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::span<std::byte> bytes() { return {data_.get(), size_}; }
    [[nodiscard]] std::span<const std::byte> bytes() const { return {data_.get(), size_}; }

private:
    struct Free {
        void operator()(std::byte* data) const { std::free(data); }
    };

    std::unique_ptr<std::byte, Free> data_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

/// For vectors that SIMD loops stream through: aligned, and in huge pages, as a Buffer is.
template <typename T>
struct AlignedAllocator {
    using value_type = T;

    [[nodiscard]] T* allocate(std::size_t count) {
        return static_cast<T*>(Buffer::allocate(count * sizeof(T)));
    }
    void deallocate(T* data, std::size_t /*count*/) { std::free(data); }
    bool operator==(const AlignedAllocator&) const = default;
};

template <typename T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

/// Lends at most `limit` buffers, the most recently used first because it is still in the cache.
///
/// Thread-safe. A lease gives its buffer back when destroyed, and may outlive the pool.
class BufferPool {
    struct Shelf;
    struct GiveBack {
        std::shared_ptr<Shelf> shelf;
        void operator()(Buffer* buffer) const;
    };

public:
    using Lease = std::unique_ptr<Buffer, GiveBack>;

    explicit BufferPool(std::size_t limit = std::numeric_limits<std::size_t>::max());

    /// Makes every buffer now and touches its pages, so that no page fault comes later.
    void preallocate(std::size_t bytes_each);

    /// From now on no call waits or fails.
    void lift_limit();

    /// Waits for an empty buffer.
    [[nodiscard]] Lease acquire();
    /// Null if all are lent.
    [[nodiscard]] Lease try_acquire();

    /// The share of the limit that is lent, from 0 to 1.
    [[nodiscard]] double fill() const;

private:
    Lease lend_locked();

    std::shared_ptr<Shelf> shelf_;
};

using Lease = BufferPool::Lease;

}  // namespace fccd
