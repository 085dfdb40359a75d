#include "tools/commands/commands.h"

namespace fccd {

std::span<const Command> features_commands() {
    return {};
}

}  // namespace fccd
