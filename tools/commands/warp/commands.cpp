#include "tools/commands/commands.h"

namespace fccd {

std::span<const Command> warp_commands() {
    return {};
}

}  // namespace fccd
