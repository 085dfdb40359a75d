#include "processing/core/parameter_parts.h"

namespace fccd {

std::span<const Parameter> render_parameters() {
    return {};
}

}  // namespace fccd
