#include "processing/io/blosc_filter.h"

#include <blosc.h>
#include <hdf5.h>

#include <algorithm>
#include <array>

#include "processing/core/error.h"

namespace fccd::blosc_filter {
namespace {

constexpr H5Z_filter_t filter_id = 32001;
constexpr int level = 5;
/// Small enough that a block stays in the first-level cache between shuffling and packing.
constexpr std::size_t block_bytes = 32768;

/// Pixel values fill only some bits of their second byte. Indices change in whole bytes, which is quicker.
int shuffle_for(std::size_t element_bytes) {
    return element_bytes == 2 ? BLOSC_BITSHUFFLE : BLOSC_SHUFFLE;
}

std::size_t run_filter(unsigned flags, std::size_t option_count, const unsigned* options, std::size_t size,
                       std::size_t* capacity, void** data) noexcept {
    try {
        const std::span input{static_cast<const std::byte*>(*data), size};
        Buffer output;
        if ((flags & H5Z_FLAG_REVERSE) != 0) {
            decompress(input, output);
            if (option_count < 4 || output.size() != options[3]) {
                return 0;
            }
        } else {
            compress(input, options[2], output);
        }
        void* const resized = H5resize_memory(*data, output.size());
        if (resized == nullptr) {
            return 0;
        }
        std::ranges::copy(output.bytes(), static_cast<std::byte*>(resized));
        *data = resized;
        *capacity = output.size();
        return output.size();
    } catch (const std::exception&) {
        return 0;  // HDF5's sign of failure
    }
}

}  // namespace

void register_with_hdf5() {
    static constexpr H5Z_class2_t filter{H5Z_CLASS_T_VERS, filter_id, 1,       1,
                                         "blosc",          nullptr,   nullptr, run_filter};
    H5Zregister(&filter);
}

void add_to(hid_t properties, std::size_t element_bytes, std::size_t chunk_bytes) {
    constexpr unsigned filter_revision = 2;
    const std::array<unsigned, 7> options{filter_revision,
                                          BLOSC_VERSION_FORMAT,
                                          static_cast<unsigned>(element_bytes),
                                          static_cast<unsigned>(chunk_bytes),
                                          level,
                                          static_cast<unsigned>(shuffle_for(element_bytes)),
                                          BLOSC_LZ4};
    H5Pset_filter(properties, filter_id, H5Z_FLAG_OPTIONAL, options.size(), options.data());
}

void compress(std::span<const std::byte> chunk, std::size_t element_bytes, Buffer& packed) {
    packed.clear();
    packed.resize(chunk.size() + BLOSC_MAX_OVERHEAD);
    const int size =
        blosc_compress_ctx(level, shuffle_for(element_bytes), element_bytes, chunk.size(), chunk.data(),
                           packed.bytes().data(), packed.size(), "lz4", block_bytes, 1);
    if (size <= 0) {
        throw Error{"Blosc could not compress a chunk (code {})", size};
    }
    packed.resize(static_cast<std::size_t>(size));
}

void decompress(std::span<const std::byte> packed, Buffer& chunk) {
    std::size_t size = 0;
    if (blosc_cbuffer_validate(packed.data(), packed.size(), &size) == 0) {
        chunk.resize(size);
        if (blosc_decompress_ctx(packed.data(), chunk.bytes().data(), size, 1) == static_cast<int>(size)) {
            return;
        }
    }
    throw Error{"a compressed chunk is damaged"};
}

}  // namespace fccd::blosc_filter
