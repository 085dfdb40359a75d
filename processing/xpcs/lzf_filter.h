#pragma once

namespace fccd::xpcs {

/// Lets this process read datasets that h5py compressed with LZF, which HDF5 itself lacks.
void register_lzf_filter();

}  // namespace fccd::xpcs
