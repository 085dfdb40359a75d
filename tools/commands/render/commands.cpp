#include "tools/commands/commands.h"

namespace fccd {

std::span<const Command> render_commands() {
    return {};
}

}  // namespace fccd
