#include "processing/core/parameter_table.h"

namespace fccd {

std::span<const Parameter> warp_parameters() {
    return {};
}

}  // namespace fccd
