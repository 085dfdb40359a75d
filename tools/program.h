#pragma once

#include "tools/commands/commands.h"

namespace fccd {

using CommandRun = std::function<Summary(const Invocation&)>;

/// This rank's part in a command, or in `instead` if that is set.
[[nodiscard]] Summary run_command(const Command& command, const CommandRun& instead, const Settings& settings,
                                  const std::vector<std::filesystem::path>& inputs, MPIFCCD& engine,
                                  const StopFlag& stop);

/// All of the program, which then owns the process's signals. Returns its exit status. The last
/// `command_words` of the process's `arguments` are fccd's.
[[nodiscard]] int run_program(std::span<char*> arguments, std::size_t command_words,
                              const CommandRun& instead = nullptr);

}  // namespace fccd
