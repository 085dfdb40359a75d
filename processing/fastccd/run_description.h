#pragma once

#include <optional>
#include <string>
#include <vector>

#include "processing/core/settings.h"
#include "processing/fastccd/counters.h"
#include "processing/fastccd/dark.h"
#include "processing/fastccd/reduced_frame.h"

namespace fccd {

/// What a run file says before its first frame.
struct RunDescription {
    Geometry geometry;
    Storage storage = Storage::sparse;
    NamedValues parameters{};
    std::optional<Dark> dark{};
    /// Empty without a dark.
    std::vector<float> threshold{};
};

/// What a run file says about its frames so far.
struct RunState {
    Counters counters{};
    /// True once the run has ended as asked and the file is closed.
    bool complete = false;
    /// Why the run ended, in a sentence. Empty while it goes on, and after a kill.
    std::string end_reason{};

    /// The reason, or why there is none.
    [[nodiscard]] std::string ending(bool being_written) const {
        if (!end_reason.empty()) {
            return end_reason;
        }
        return being_written ? "it is still being written"
                             : "its writer was killed; close it with fccd repair";
    }
};

}  // namespace fccd
