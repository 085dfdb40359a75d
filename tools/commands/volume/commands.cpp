#include "tools/commands/commands.h"

namespace fccd {

std::span<const Command> volume_commands() {
    return {};
}

}  // namespace fccd
