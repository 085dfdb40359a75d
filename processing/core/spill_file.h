#pragma once

#include <filesystem>
#include <map>

#include "processing/core/buffer.h"

namespace fccd {

/// Room on a disk for what does not fit in memory. The file has no name, so nothing is left of it however the
/// process ends. Throws Error, naming the folder, if the disk fails. Not thread-safe.
class SpillFile {
public:
    struct Place {
        std::size_t offset;
        std::size_t size;
    };

    explicit SpillFile(std::filesystem::path folder);
    ~SpillFile();
    SpillFile(const SpillFile&) = delete;
    SpillFile& operator=(const SpillFile&) = delete;

    [[nodiscard]] Place put(std::span<const std::byte> bytes);
    /// Frees the place.
    void take(Place place, Buffer& into);

private:
    [[noreturn]] void fail() const;

    std::filesystem::path folder_;
    int descriptor_ = -1;
    std::size_t end_ = 0;
    /// Offsets by size. Few sizes occur, so none is split or joined.
    std::multimap<std::size_t, std::size_t> free_;
};

}  // namespace fccd
