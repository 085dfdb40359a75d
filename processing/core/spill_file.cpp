#include "processing/core/spill_file.h"

#include <unistd.h>

#include "processing/core/error.h"

namespace fccd {
namespace {

template <typename Call, typename Byte>
bool transfer(Call call, int descriptor, std::span<Byte> bytes, std::size_t offset) {
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t moved =
            call(descriptor, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
        if (moved <= 0) {
            return false;
        }
        done += static_cast<std::size_t>(moved);
    }
    return true;
}

}  // namespace

SpillFile::SpillFile(std::filesystem::path folder) : folder_{folder.empty() ? "." : std::move(folder)} {
    std::string name = folder_ / ".fccd-spill-XXXXXX";
    descriptor_ = ::mkstemp(name.data());
    if (descriptor_ < 0) {
        fail();
    }
    ::unlink(name.c_str());
}

SpillFile::~SpillFile() {
    ::close(descriptor_);
}

SpillFile::Place SpillFile::put(std::span<const std::byte> bytes) {
    Place place{end_, bytes.size()};
    if (const auto reusable = free_.extract(bytes.size())) {
        place.offset = reusable.mapped();
    } else {
        end_ += bytes.size();
    }
    if (!transfer(::pwrite, descriptor_, bytes, place.offset)) {
        fail();
    }
    return place;
}

void SpillFile::take(Place place, Buffer& into) {
    into.resize(place.size);
    if (!transfer(::pread, descriptor_, into.bytes(), place.offset)) {
        fail();
    }
    free_.emplace(place.size, place.offset);
}

void SpillFile::fail() const {
    throw Error{"cannot keep intermediate results in {}: {}. Make room there, or raise --memory",
                folder_.string(), errno_text()};
}

}  // namespace fccd
