#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "daemon/wire/frame_builder.h"
#include "daemon/wire/frame_numbering.h"
#include "processing/core/stage.h"

namespace fccd {

struct AssemblerOptions {
    /// Frame numbers in the run. 0 means no limit.
    std::uint64_t frames = 0;
    std::uint64_t skip_frames = 0;
    /// Whether the camera starts after the assembler, so that an incomplete first frame is a loss.
    bool starts_on_a_frame = false;
    /// Whether to wait for a free slot, as a capture can, or to drop the frame.
    bool wait_for_slots = true;
    /// If set, no other host is heard.
    std::optional<std::uint32_t> camera_address{};
};

/// Makes frames out of datagrams, and submits them in order. A frame with no usable packet is not
/// submitted: it shows as a step in `FrameHeader::index`, or as a difference from `frames`.
///
/// Two frames are open at a time. A packet that belongs to neither, nor to the next, is held back until
/// several agree, so that one stray cannot move the run. It has no socket and no clock, and one thread owns
/// it.
class Assembler {
public:
    Assembler(const FrameFormat& format, const AssemblerOptions& options, Feed& feed);

    /// Throws InputError if the first frames show that the geometry is wrong.
    void add(const Datagram& datagram);

    /// After a silence, or at the end of the input: submits the open frames as they are.
    void close_open_frames();
    /// The same, but leaves out a frame that is still arriving, since cutting it off is no loss.
    void close_for_stop();
    /// Counts the rest of a run of fixed length as missing.
    void give_up_on_remaining_frames();

    /// At the end: throws InputError if frames of the wrong length came, and none of the right one.
    void check_length() const;

    /// Whether the run has all its frames, or was interrupted.
    [[nodiscard]] bool done() const;
    /// Why the stream cannot go on, such as a restart of the camera. Empty if it can.
    [[nodiscard]] const std::string& interruption() const { return interruption_; }

    /// Frame numbers closed so far, arrived or not.
    [[nodiscard]] std::uint64_t frames() const;
    [[nodiscard]] const Counters& counters() const { return counters_; }
    /// Empty until the first frame has begun.
    [[nodiscard]] const std::optional<FrameNumbering>& numbering() const { return numbering_; }
    /// When the last packet that belonged to the run arrived.
    [[nodiscard]] std::chrono::nanoseconds last_heard() const { return last_heard_; }

private:
    /// A copy of a packet that fitted nowhere.
    struct Held {
        Datagram datagram;
        Packet packet;
        Lease bytes;
    };

    [[nodiscard]] std::optional<Packet> screen(const Datagram& datagram);
    /// False if the packet belongs to no frame nearby.
    bool route(const Packet& packet, const Datagram& datagram);
    void hold(const Datagram& datagram, const Packet& packet);
    void follow_jump(std::deque<Held> agreeing);
    void drop_held();

    void advance_to(std::uint64_t number, std::chrono::nanoseconds time);
    void close_before(std::uint64_t number);
    void close(FrameBuilder& frame);
    void note_wrong_length(std::size_t length);
    [[nodiscard]] FrameBuilder& builder(std::uint64_t number) { return builders_[number % builders_.size()]; }
    [[nodiscard]] FrameBuilder* open_builder(std::uint64_t number);

    FrameFormat format_;
    AssemblerOptions options_;
    Feed& feed_;
    Counters counters_;
    std::string interruption_;

    std::optional<Endpoint> sender_;
    std::optional<FrameNumbering> numbering_;
    std::chrono::nanoseconds last_heard_{};
    /// The open frames, and those closed most recently.
    std::vector<FrameBuilder> builders_;
    /// The lowest number that is not closed.
    std::uint64_t next_ = 0;
    std::optional<std::uint64_t> first_;

    BufferPool held_bytes_;
    std::deque<Held> held_;
    std::size_t packets_suggesting_restart_ = 0;

    bool length_confirmed_ = false;
    std::size_t wrong_length_ = 0;
    std::size_t wrong_lengths_in_a_row_ = 0;
};

}  // namespace fccd
