#pragma once

#include <array>

#include "daemon/input/packet_source.h"
#include "daemon/wire/assembler.h"

namespace fccd {

enum class Ending : std::uint8_t {
    running,
    finished,     ///< it has all its frames, or the capture ended
    stopped,      ///< by the user
    interrupted,  ///< the stream broke off, and what came before is sound
    failed,       ///< this host could not go on
};

/// What the source tells the sink, several times a second and at its end.
struct SourceReport {
    Counters counters{};
    /// Frame numbers so far, including any that were not submitted.
    std::uint64_t frames = 0;
    double ring_fill = 0;
    Ending ending = Ending::running;
    std::array<char, 480> reason{};
    /// Live: every frame that began before this time, in seconds since 1970, is among `frames`.
    double settled_until = 0;
};

struct SilenceRule {
    /// With an external trigger, silence never ends a run.
    bool ends_run = true;
    std::chrono::duration<double> timeout{10};
    /// Set if this host triggers the camera. The first frame can then be overdue too.
    std::optional<std::chrono::duration<double>> period{};
};

/// Which frames a job is to take.
struct FramePlan {
    FrameFormat format;
    AssemblerOptions assembly{};
    SilenceRule silence{};
};

/// The source of every camera job: feeds datagrams to the assembler, and decides when the run is over.
class CameraSource : public Source {
public:
    CameraSource(PacketSource& packets, const FramePlan& plan);

    /// Throws InputError if no frame at all could be made of a capture, or if the geometry is wrong.
    void run(Feed& feed) override;

private:
    void receive(Assembler& assembler, Feed& feed);
    void stop(Assembler& assembler);
    void watch_silence(Assembler& assembler, std::chrono::nanoseconds now);
    void warn_of_trouble(const Assembler& assembler, std::chrono::nanoseconds now);
    void report(const Assembler& assembler, Feed& feed) const;
    void end(Ending ending, std::string reason);
    [[nodiscard]] Counters counters(const Assembler& assembler) const;
    [[nodiscard]] std::string explain_no_frames(const Assembler& assembler) const;

    PacketSource& packets_;
    FrameFormat format_;
    AssemblerOptions options_;
    SilenceRule silence_;
    Ending ending_ = Ending::running;
    std::string reason_;
    std::optional<std::chrono::nanoseconds> next_warning_;
    Counters warned_of_;
    std::chrono::nanoseconds started_{};
};

}  // namespace fccd
