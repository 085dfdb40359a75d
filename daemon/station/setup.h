#pragma once

#include <optional>

#include "daemon/station/board.h"
#include "daemon/station/data_root.h"
#include "processing/fastccd/reduction_stage.h"

namespace fccd {

/// How the frames of a run are reduced.
struct Recipe {
    Geometry geometry;
    ReductionOptions reduction;
    /// Null unless there is one of this geometry. With one, frames are made sparse as well as raw.
    std::shared_ptr<const Dark> dark;
    /// Whether they are made dense too.
    bool dense;

    bool operator==(const Recipe&) const = default;
};

/// The geometry and the dark, and the recipe that follows from them and the board. Thread-safe.
class Setup {
public:
    Setup(Board& board, const DataRoot& root);

    [[nodiscard]] Geometry geometry() const;

    /// That of the run in progress, or else that of the next.
    [[nodiscard]] Recipe recipe() const;
    /// For a file's metadata: the settings of that same run.
    [[nodiscard]] NamedValues parameters() const;
    void freeze();
    void thaw();

    void use_dark(Dark dark, const std::filesystem::path& path);
    void show_dark();

private:
    struct Frozen {
        Recipe recipe;
        NamedValues parameters;
    };

    [[nodiscard]] Recipe next_recipe() const;
    [[nodiscard]] NamedValues next_parameters() const;
    void show_geometry();

    Board& board_;
    std::atomic<std::shared_ptr<const Dark>> dark_;
    mutable std::mutex mutex_;
    std::optional<Frozen> frozen_;
};

}  // namespace fccd
