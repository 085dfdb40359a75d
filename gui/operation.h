#pragma once

#include <QString>
#include <array>
#include <optional>

#include "gui/monitor.h"
#include "processing/fastccd/reduced_frame.h"

/// What the operator may do with a daemon, and what follows from its settings.
namespace fccd::gui {

/// The channels on which `obstacle` depends.
[[nodiscard]] std::vector<std::string> obstacle_channels();
/// Why the channel cannot be written now, or for a command, switched `on` or off. Empty if it can.
[[nodiscard]] QString obstacle(const Monitor& monitor, std::string_view name, bool on = true);

/// Taking darks, a run or a preview.
[[nodiscard]] bool is_busy(const Monitor& monitor);

/// The block of the writer that keeps this storage.
[[nodiscard]] std::string writer_of(Storage storage);
/// What each acquisition is saved as. Where no writer is set to save, Acquire will set the sparse one.
[[nodiscard]] Storage chosen_storage(const Monitor& monitor);
void choose_storage(Monitor& monitor, Storage storage);
/// Sets the chosen writer to save, and starts.
void acquire(Monitor& monitor);

/// As measured during a run, and otherwise as set or as recorded.
[[nodiscard]] double frame_rate(const Monitor& monitor);
/// The size on the disk of one frame: for dense and raw storage before compression, and so at most.
[[nodiscard]] double frame_bytes(Storage storage, double pixels, double occupancy);

}  // namespace fccd::gui
