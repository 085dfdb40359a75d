#include "processing/core/parameter_table.h"

namespace fccd {

std::span<const Parameter> mosaic_parameters() {
    return {};
}

}  // namespace fccd
