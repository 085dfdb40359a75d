#include "processing/core/parameter_parts.h"

namespace fccd {

std::span<const Parameter> features_parameters() {
    return {};
}

}  // namespace fccd
