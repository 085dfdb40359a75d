#pragma once

#include "daemon/station/board.h"
#include "daemon/station/data_root.h"

namespace fccd {

/// Keeps the board's settings across a restart, in a file under the data root. Power, bias and actions are
/// not settings that are saved, so none of them is ever replayed.
class SavedSettings {
public:
    /// Puts the saved values on the board, and then those that `settings` were explicitly given.
    SavedSettings(Board& board, const DataRoot& root, const Settings& settings);

    void save_if_changed();

private:
    void restore();

    Board& board_;
    std::filesystem::path path_;
    std::uint64_t saved_revision_ = 0;
};

}  // namespace fccd
