#include "processing/core/parameter_table.h"

namespace fccd {

std::span<const Parameter> laue_parameters() {
    return {};
}

}  // namespace fccd
