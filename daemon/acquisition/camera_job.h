#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "daemon/acquisition/ledger.h"
#include "mpifccd/mpifccd.h"
#include "processing/core/settings.h"
#include "processing/fastccd/dark.h"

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

/// The frames that a command's settings ask for.
[[nodiscard]] FramePlan plan_frames(const Settings& settings);

/// What darks and runs share: frames from a capture or a socket, streamed through the engine, as often as
/// wanted. Every rank constructs it and makes the same calls.
class CameraJob {
public:
    /// Opens the input on the source rank. `settings` must outlive this.
    CameraJob(MPIFCCD& engine, const Settings& settings, const std::optional<std::filesystem::path>& capture);

    /// Makes the ring for frames of this format, which takes a while if it differs from the last.
    void prepare(const FrameFormat& format);
    /// `sink` is needed on the sink rank only.
    void stream(FramePlan plan, std::shared_ptr<Stage> stage, Sink* sink, const StopFlag& stop);

    /// The file or the address, on the source rank.
    [[nodiscard]] std::string input_name() const { return packets_ ? packets_->name() : ""; }

private:
    MPIFCCD& engine_;
    const Settings& settings_;
    bool live_;
    std::optional<std::uint32_t> camera_address_;
    std::unique_ptr<PacketSource> packets_;
    std::size_t item_bytes_ = 0;
    std::size_t depth_ = 0;
    std::unique_ptr<BufferPool> ring_;
};

/// Gives every rank what a stage needs of the sink rank's dark.
void share_dark(MPIFCCD& engine, Dark& dark);

}  // namespace fccd
