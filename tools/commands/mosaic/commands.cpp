#include "tools/commands/commands.h"

namespace fccd {

std::span<const Command> mosaic_commands() {
    return {};
}

}  // namespace fccd
