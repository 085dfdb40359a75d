#include "daemon/wire/assembler.h"

#include <algorithm>
#include <utility>

#include "processing/core/text.h"

namespace fccd {
namespace {

constexpr int remembered_frames = 64;
/// This many different packets, with numbers no further apart than this, make a jump real.
constexpr std::size_t quorum = 8;
constexpr std::size_t most_held = 4 * quorum;

int steps_between(const Packet& from, const Packet& to) {
    return static_cast<std::int16_t>(to.wire_number - from.wire_number);
}

}  // namespace

Assembler::Assembler(const FrameFormat& format, const AssemblerOptions& options, Feed& feed)
    : format_{format}, options_{options}, feed_{feed} {
    for (int i = 0; i < remembered_frames; ++i) {
        builders_.emplace_back(format);
    }
}

void Assembler::add(const Datagram& datagram) {
    if (done()) {
        return;
    }
    ++counters_.packets_received;
    if (const auto packet = screen(datagram); packet && !route(*packet, datagram)) {
        hold(datagram, *packet);
    }
}

std::optional<Packet> Assembler::screen(const Datagram& datagram) {
    const auto reject = [](std::uint64_t& counter) {
        ++counter;
        return std::nullopt;
    };
    if (datagram.bytes.size() > packet_bytes) {
        return reject(counters_.packets_oversized);
    }
    const auto packet = Packet::parse(datagram.bytes);
    if (looks_like_trailer(datagram.bytes) && !(packet && format_.is_last(*packet))) {
        // Until one frame has had the right length, this may be the true end of a frame of another geometry.
        const FrameBuilder* frame = numbering_ ? open_builder(numbering_->newest()) : nullptr;
        if (length_confirmed_ || !packet || frame == nullptr || !frame->expects(*packet)) {
            return reject(counters_.packets_trailer);
        }
    }
    if (!packet || (packet->payload.size() < packet_payload_bytes && !packet->ends_in_tail())) {
        return reject(counters_.packets_malformed);
    }
    if (datagram.sender != sender_.value_or(datagram.sender) ||
        datagram.sender.address != options_.camera_address.value_or(datagram.sender.address)) {
        return reject(counters_.packets_foreign);
    }
    return packet;
}

bool Assembler::route(const Packet& packet, const Datagram& datagram) {
    if (!numbering_) {
        return false;
    }
    const std::optional<int> step = numbering_->step_to(packet.wire_number, datagram.time);
    if (!step || *step > 1 || *step <= -remembered_frames) {
        return false;
    }
    const bool before_zero = std::cmp_greater(-*step, numbering_->newest());
    const std::uint64_t number = numbering_->newest() + static_cast<std::uint64_t>(*step);
    FrameBuilder& frame = builder(number);
    if (before_zero || number < next_) {
        using enum FrameBuilder::Latecomer;
        const auto verdict = frame.holds(number) ? frame.recognise(packet) : late;
        counters_.packets_duplicate += verdict == duplicate ? 1 : 0;
        counters_.packets_late += verdict == late ? 1 : 0;
        return verdict != contradiction;
    }

    if (*step == 1) {
        advance_to(number, datagram.time);
    }
    if (open_builder(number) == nullptr) {
        frame.open(number, datagram.wall_time,
                   options_.wait_for_slots ? feed_.acquire() : feed_.try_acquire());
    }
    frame.add(packet, counters_);
    last_heard_ = datagram.time;
    packets_suggesting_restart_ = 0;
    for (const FrameBuilder* oldest = open_builder(next_); oldest != nullptr && oldest->is_full();
         oldest = open_builder(next_)) {
        close_before(next_ + 1);
    }
    return true;
}

void Assembler::hold(const Datagram& datagram, const Packet& packet) {
    const auto agrees = [&](const Held& other) {
        return other.datagram.sender == datagram.sender &&
               std::cmp_less_equal(std::abs(steps_between(other.packet, packet)), quorum);
    };
    if (std::ranges::any_of(held_, [&](const Held& other) {
            return agrees(other) && std::ranges::equal(other.datagram.bytes, datagram.bytes);
        })) {
        ++counters_.packets_duplicate;
        return;
    }
    if (held_.size() == most_held) {
        held_.pop_front();
        ++counters_.packets_stray;
    }
    Held& copy = held_.emplace_back(datagram, packet, held_bytes_.acquire());
    copy.bytes->append(datagram.bytes);
    copy.datagram.bytes = copy.bytes->bytes();
    copy.packet.payload = copy.datagram.bytes.subspan(packet_header_bytes);

    if (std::cmp_greater_equal(std::ranges::count_if(held_, agrees), std::min(quorum, format_.packets()))) {
        const auto rest = std::ranges::stable_partition(held_, agrees);
        for (const Held& other : rest) {
            ++(other.datagram.sender == datagram.sender ? counters_.packets_stray
                                                        : counters_.packets_foreign);
        }
        held_.erase(rest.begin(), rest.end());
        follow_jump(std::exchange(held_, {}));
    }
}

void Assembler::follow_jump(std::deque<Held> agreeing) {
    // Lowest number first. A lone packet that is ahead of the rest then finds no frame, and is a stray.
    std::ranges::stable_sort(
        agreeing, [](const Held& a, const Held& b) { return steps_between(a.packet, b.packet) > 0; });
    const Held& first = agreeing.front();
    if (!numbering_) {
        numbering_.emplace(first.packet.wire_number, first.datagram.time);
        next_ = first.packet.wire_number;
        sender_ = first.datagram.sender;
    } else if (const auto number = numbering_->resolve_jump(first.packet.wire_number, first.datagram.time)) {
        advance_to(*number, first.datagram.time);
    } else {
        const std::uint64_t newest = numbering_->newest();
        counters_.packets_stray += agreeing.size();
        packets_suggesting_restart_ += agreeing.size();
        if (packets_suggesting_restart_ > format_.packets() / 2) {
            close_open_frames();
            interruption_ =
                std::format("the camera restarted at {}: its frame number went from {} to {}",
                            format_time(std::chrono::duration<double>{first.datagram.wall_time}.count()),
                            newest % 65536, first.packet.wire_number);
        }
        return;
    }
    for (const Held& each : agreeing) {
        counters_.packets_stray += route(each.packet, each.datagram) ? 0 : 1;
    }
}

void Assembler::drop_held() {
    counters_.packets_stray += held_.size();
    held_.clear();
}

void Assembler::advance_to(std::uint64_t number, std::chrono::nanoseconds time) {
    close_before(number - 1);
    if (numbering_) {
        numbering_->advance_to(number, time);
    }
    drop_held();
}

FrameBuilder* Assembler::open_builder(std::uint64_t number) {
    FrameBuilder& frame = builder(number);
    return frame.is_open() && frame.holds(number) ? &frame : nullptr;
}

void Assembler::close_before(std::uint64_t number) {
    for (const std::uint64_t candidate : {next_, next_ + 1}) {
        if (FrameBuilder* frame = open_builder(candidate); frame != nullptr && candidate < number) {
            close(*frame);
        }
    }
    next_ = std::max(next_, number);
}

void Assembler::close(FrameBuilder& frame) {
    const bool right_length = frame.has_last_packet();
    FrameBuilder::Closed closed = frame.close();
    FrameHeader& header = closed.header;
    if (closed.wrong_length) {
        note_wrong_length(*closed.wrong_length);
    } else if (right_length) {
        length_confirmed_ = true;
        wrong_lengths_in_a_row_ = 0;
    } else if (wrong_lengths_in_a_row_ > 0) {
        closed.item.reset();  // its own end was lost, so the last length seen has to speak for it
    }
    if (!first_) {
        const bool under_way = header.lost[0] && !options_.starts_on_a_frame;
        counters_.frames_skipped = std::max<std::uint64_t>(under_way ? 1 : 0, options_.skip_frames);
        first_ = header.number + counters_.frames_skipped;
    }
    header.index = header.number - *first_;
    if (header.number < *first_ || (options_.frames > 0 && header.index >= options_.frames)) {
        return;
    }

    counters_.frames_dropped_by_ring += closed.had_slot ? 0 : 1;
    counters_.frames_wrong_length += closed.wrong_length ? 1 : 0;
    counters_.packets_uncertain += closed.wrong_length ? 0 : closed.uncertain_packets;
    if (closed.item && numbering_) {
        counters_.packets_lost += header.lost.count();
        header.period = numbering_->period();
        std::ranges::copy(bytes_of(header), closed.item->bytes().begin());
        feed_.submit(std::move(closed.item));
    }
}

void Assembler::note_wrong_length(std::size_t length) {
    wrong_lengths_in_a_row_ =
        length == std::exchange(wrong_length_, length) ? wrong_lengths_in_a_row_ + 1 : 1;
    if (wrong_lengths_in_a_row_ >= 2) {
        check_length();
    }
    if (wrong_lengths_in_a_row_ >= 3) {
        interruption_ = "the geometry changed: " + format_.describe_mismatch(length);
    }
}

void Assembler::close_open_frames() {
    if (numbering_) {
        close_before(numbering_->newest() + 1);
        drop_held();
    }
}

void Assembler::check_length() const {
    if (!length_confirmed_ && wrong_lengths_in_a_row_ > 0) {
        throw InputError{"{}", format_.describe_mismatch(wrong_length_)};
    }
}

void Assembler::close_for_stop() {
    if (!numbering_) {
        return;
    }
    const std::uint64_t newest = numbering_->newest();
    const FrameBuilder* frame = open_builder(newest);
    const bool arriving = frame != nullptr && !frame->has_last_packet();
    close_before(arriving ? newest : newest + 1);
}

void Assembler::give_up_on_remaining_frames() {
    close_open_frames();
    if (first_) {
        next_ = std::max(next_, *first_ + options_.frames);
    }
}

bool Assembler::done() const {
    return !interruption_.empty() || (options_.frames > 0 && frames() == options_.frames);
}

std::uint64_t Assembler::frames() const {
    const std::uint64_t closed = next_ - std::min(next_, first_.value_or(next_));
    return options_.frames > 0 ? std::min(closed, options_.frames) : closed;
}

}  // namespace fccd
