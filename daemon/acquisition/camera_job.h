#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "daemon/acquisition/ledger.h"
#include "mpifccd/mpifccd.h"
#include "processing/core/settings.h"

namespace fccd {

/// What the user asked for. Every rank has the same.
struct Request {
    const Settings& settings;
    /// Without one, the packets come from the network.
    std::optional<std::filesystem::path> capture;
    const StopFlag& stop;
};

/// How a job went. Only the sink rank's says anything.
struct Outcome {
    Counters counters{};
    Ending ending = Ending::finished;
    std::string reason{};
    std::vector<std::filesystem::path> files{};
    std::uint64_t size_bytes = 0;
    /// From the first packet read until the output was on the disk.
    std::chrono::duration<double> elapsed{};

    /// As the source and the sink have told it to `ledger`.
    [[nodiscard]] static Outcome from(const Ledger& ledger);
};

/// How many items fit in --ring-mib. Throws InputError if this host lacks the memory.
[[nodiscard]] std::size_t live_ring_slots(const Settings& settings, std::size_t item_bytes);

/// What darks and runs share: frames from a capture or a socket, streamed through the engine.
/// Every rank constructs it and calls `stream`.
class CameraJob {
public:
    /// Opens the input on the source rank.
    CameraJob(MPIFCCD& engine, const Request& request, const Geometry& geometry);

    /// `sink` is needed on the sink rank only.
    void stream(std::shared_ptr<Stage> stage, Sink* sink);

private:
    MPIFCCD& engine_;
    StreamJob job_;
    std::optional<BufferPool> ring_;
    std::optional<CameraSource> source_;
};

}  // namespace fccd
