#include "processing/core/parameter_table.h"

namespace fccd {

std::span<const Parameter> xpcs_parameters() {
    return {};
}

}  // namespace fccd
