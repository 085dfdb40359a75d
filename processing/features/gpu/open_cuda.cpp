#include "processing/core/error.h"
#include "processing/core/module.h"
#include "processing/features/built_in.h"

namespace fccd::features {

std::unique_ptr<gpu::Device> open_cuda(int rank) {
    const std::filesystem::path file = library_folder() / "libfccd_cuda.so";
    if (!std::filesystem::exists(file)) {
        throw Error{"there is no {}. Build fccd where nvcc is installed, or use --device cpu", file.string()};
    }
    return std::unique_ptr<gpu::Device>{Module{file}.find<decltype(fccd_open_cuda)>("fccd_open_cuda")(rank)};
}

}  // namespace fccd::features
