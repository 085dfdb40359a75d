#include "processing/xpcs/lzf_filter.h"

#include <hdf5.h>
extern "C" {
#include <liblzf/lzf.h>
}

namespace fccd::xpcs {
namespace {

constexpr H5Z_filter_t filter_id = 32000;

/// h5py's third option is the size of a chunk. Returning 0 is HDF5's sign of failure.
std::size_t decompress(unsigned flags, std::size_t option_count, const unsigned* options, std::size_t size,
                       std::size_t* capacity, void** data) noexcept {
    if ((flags & H5Z_FLAG_REVERSE) == 0 || option_count < 3 || options[2] == 0) {
        return 0;
    }
    void* const chunk = H5allocate_memory(options[2], false);
    if (chunk == nullptr ||
        lzf_decompress(*data, static_cast<unsigned>(size), chunk, options[2]) != options[2]) {
        H5free_memory(chunk);
        return 0;
    }
    H5free_memory(*data);
    *data = chunk;
    *capacity = options[2];
    return options[2];
}

}  // namespace

void register_lzf_filter() {
    static constexpr H5Z_class2_t filter{H5Z_CLASS_T_VERS, filter_id, 0,         1, "lzf",
                                         nullptr,          nullptr,   decompress};
    H5Zregister(&filter);
}

}  // namespace fccd::xpcs
