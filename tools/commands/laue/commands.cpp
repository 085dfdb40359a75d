#include "tools/commands/commands.h"

namespace fccd {

std::span<const Command> laue_commands() {
    return {};
}

}  // namespace fccd
