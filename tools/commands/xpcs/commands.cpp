#include "tools/commands/commands.h"

namespace fccd {

std::span<const Command> xpcs_commands() {
    return {};
}

}  // namespace fccd
