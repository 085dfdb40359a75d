#pragma once

#include <chrono>
#include <span>

#include "processing/core/stage.h"
#include "tools/summary.h"

namespace fccd {

/// Runs this same command line on `ranks` ranks of this host, and returns the sink rank's exit status.
///
/// The launcher gets a session of its own, so that a closed terminal cannot kill it, and is told to stop
/// when `stop` is set or this process dies. Once a rank has ended, the sink gets `patience` to close its
/// file.
ExitStatus supervise(std::span<char*> arguments, std::uint64_t ranks, std::chrono::duration<double> patience,
                     const StopFlag& stop);

/// A rank's line to the supervisor that started it, if one did.
class SupervisorLine {
public:
    /// Takes over the supervisor's standard output and error, which are the user's.
    SupervisorLine();

    [[nodiscard]] bool connected() const { return connected_; }
    /// MPI has started.
    void report_joined() const;
    void report_exit(bool is_sink, ExitStatus status) const;

private:
    bool connected_;
};

}  // namespace fccd
