#pragma once

#include <H5Ipublic.h>

#include <span>

#include "processing/core/buffer.h"

/// Blosc with LZ4, in the form that HDF5's registered filter 32001 stores.
namespace fccd::blosc_filter {

/// Lets this process read and write such datasets with no plug-in installed.
void register_with_hdf5();

/// Adds the filter to a dataset creation property list.
void add_to(hid_t properties, std::size_t element_bytes, std::size_t chunk_bytes);

// Both are thread-safe.
void compress(std::span<const std::byte> chunk, std::size_t element_bytes, Buffer& packed);
void decompress(std::span<const std::byte> packed, Buffer& chunk);

}  // namespace fccd::blosc_filter
