#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "processing/core/error.h"
#include "processing/core/settings.h"
#include "processing/plugin/plugin.h"

namespace fccd::features {

/// A plug-in that is loaded, or built in. It stays until the process ends.
struct Kind {
    plugin::Plugin plugin;
    /// One for each of its settings, as they are in the parameter table.
    std::vector<Parameter> rows;

    /// The defaults stand in for what `values` lacks.
    [[nodiscard]] plugin::Options options(const NamedValues& values) const;
    /// For a GPU, if there is a `gpu_rank`. Throws InputError, naming the plug-in.
    [[nodiscard]] std::unique_ptr<plugin::Algorithm> make(const NamedValues& values,
                                                          std::optional<int> gpu_rank = {}) const;
    /// Throws InputError unless they can be stored.
    [[nodiscard]] std::vector<plugin::Output> outputs_of(const plugin::Algorithm& algorithm) const;
    /// Throws Error unless each output has as many values as it declared.
    void check(std::span<const plugin::Output> outputs, plugin::Results results) const;
};

using Kinds = std::vector<const Kind*>;

/// Loads each of a list such as "lbp,spots,./mine.so", and adds its settings to the parameter table.
/// Settings that are made afterwards take them. Throws InputError. Not while other threads use the table.
Kinds load_kinds(std::string_view names);

/// Adds the settings of LBP and SURF to the parameter table.
void register_built_in_kinds();

/// What is being handled, which for a plug-in may be anything at all.
[[nodiscard]] std::string what_was_thrown();

}  // namespace fccd::features
