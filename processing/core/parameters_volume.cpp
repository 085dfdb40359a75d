#include "processing/core/parameter_parts.h"

namespace fccd {

std::span<const Parameter> volume_parameters() {
    return {};
}

}  // namespace fccd
