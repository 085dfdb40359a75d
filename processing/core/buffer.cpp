#include "processing/core/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <new>
#include <vector>

namespace fccd {
namespace {

/// Huge pages spare the TLB, and make the kernel's copy between two ranks faster.
constexpr std::size_t huge_page = 2 * mebibyte;

std::size_t alignment_for(std::size_t size) {
    return size > huge_page / 2 ? huge_page : Buffer::alignment;
}

}  // namespace

std::size_t Buffer::capacity_for(std::size_t size) {
    const std::size_t unit = alignment_for(size);
    return (size + unit - 1) / unit * unit;
}

void* Buffer::allocate(std::size_t size) {
    void* const data = std::aligned_alloc(alignment_for(size), capacity_for(size));
    if (data == nullptr) {
        throw std::bad_alloc{};
    }
    if (alignment_for(size) == huge_page) {
        ::madvise(data, capacity_for(size), MADV_HUGEPAGE);
    }
    return data;
}

void Buffer::resize(std::size_t size) {
    if (size > capacity_) {
        const std::size_t capacity = capacity_for(std::max(size, capacity_ + capacity_ / 4));
        std::unique_ptr<std::byte, Free> data{static_cast<std::byte*>(allocate(capacity))};
        std::ranges::copy(bytes(), data.get());
        data_ = std::move(data);
        capacity_ = capacity;
    }
    size_ = size;
}

void Buffer::append(std::span<const std::byte> bytes) {
    const std::size_t end = size_;
    resize(end + bytes.size());
    std::ranges::copy(bytes, data_.get() + end);
}

struct BufferPool::Shelf {
    std::size_t limit = 0;
    std::mutex mutex;
    std::condition_variable returned;
    std::vector<std::unique_ptr<Buffer>> idle;
    std::size_t lent = 0;
};

void BufferPool::GiveBack::operator()(Buffer* buffer) const {
    {
        const std::scoped_lock lock{shelf->mutex};
        shelf->idle.emplace_back(buffer);
        --shelf->lent;
    }
    shelf->returned.notify_one();
}

BufferPool::BufferPool(std::size_t limit) : shelf_{std::make_shared<Shelf>()} {
    shelf_->limit = limit;
}

void BufferPool::preallocate(std::size_t bytes_each) {
    std::vector<Lease> all;
    while (Lease buffer = try_acquire()) {
        buffer->resize(bytes_each);
        std::ranges::fill(buffer->bytes(), std::byte{});
        all.push_back(std::move(buffer));
    }
}

void BufferPool::lift_limit() {
    const std::scoped_lock lock{shelf_->mutex};
    shelf_->limit = std::numeric_limits<std::size_t>::max();
    shelf_->returned.notify_all();
}

Lease BufferPool::acquire() {
    std::unique_lock lock{shelf_->mutex};
    shelf_->returned.wait(lock, [this] { return shelf_->lent < shelf_->limit; });
    return lend_locked();
}

Lease BufferPool::try_acquire() {
    const std::scoped_lock lock{shelf_->mutex};
    return shelf_->lent < shelf_->limit ? lend_locked() : nullptr;
}

double BufferPool::fill() const {
    const std::scoped_lock lock{shelf_->mutex};
    return static_cast<double>(shelf_->lent) / static_cast<double>(shelf_->limit);
}

Lease BufferPool::lend_locked() {
    if (shelf_->idle.empty()) {
        shelf_->idle.push_back(std::make_unique<Buffer>());
    }
    Lease lease{shelf_->idle.back().release(), GiveBack{shelf_}};
    shelf_->idle.pop_back();
    ++shelf_->lent;
    lease->clear();
    return lease;
}

}  // namespace fccd
