#include "daemon/wire/frame_builder.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "processing/fastccd/pixel_word.h"

namespace fccd {
namespace {

constexpr std::size_t lap = 256;
/// Where the counter wraps, a packet may be overtaken by this many and still be placed.
constexpr std::size_t reorder_limit = 64;

/// Bytes near the end, because the first packet starts with flush words that every frame has in common.
std::uint64_t fingerprint(const Packet& packet) {
    constexpr std::size_t from_end = 2 * tail_bytes;
    return packet.payload.size() < from_end ? 0 : from_bytes<std::uint64_t>(packet.payload.last(from_end));
}

bool same_bytes(std::span<const std::byte> a, std::span<const std::byte> b) {
    return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size()) == 0;
}

/// A test pattern repeats with each conversion, and then so do packets that are 256 apart.
bool is_test_pattern(const Packet& packet) {
    constexpr std::size_t conversion_bytes = Geometry::conversion_words * sizeof(std::uint16_t);
    return same_bytes(packet.payload.first(conversion_bytes),
                      packet.payload.subspan(conversion_bytes, conversion_bytes));
}

}  // namespace

FrameBuilder::FrameBuilder(const FrameFormat& format)
    : format_{format},
      packets_{format.packets()},
      counter_wraps_{packets_ - 1 > lap},
      fingerprints_(packets_) {
    arrivals_.reserve(packets_);
}

void FrameBuilder::open(std::uint64_t number, std::chrono::nanoseconds wall_time, Lease slot) {
    number_ = number;
    open_ = true;
    wall_time_ = wall_time;
    slot_ = std::move(slot);
    if (slot_) {
        slot_->resize(format_.item_bytes());
    }
    filled_.reset();
    doubted_.reset();
    arrivals_.clear();
    end_ = 0;
    reach_ = -1;
    length_at_tail_.reset();
    packets_past_end_ = 0;
}

void FrameBuilder::add(const Packet& packet, Counters& counters) {
    if (!slot_) {
        return;
    }
    measure_length(packet);
    if (!format_.is_last(packet)) {
        if (packet.payload.size() == packet_payload_bytes) {
            add_inner(packet, counters);
        }
    } else if (!has_last_packet()) {
        place(packets_ - 1, packet);
    } else if (has_copy_at(packets_ - 1, packet)) {
        ++counters.packets_duplicate;
    } else {
        doubted_.set(packets_ - 1);
    }
}

void FrameBuilder::measure_length(const Packet& packet) {
    const std::int64_t position =
        reach_ < 0 ? packet.counter : reach_ + static_cast<std::int8_t>(packet.counter - reach_);
    if (position <= reach_) {
        return;
    }
    reach_ = position;
    // Pixels can spell the tail, so it counts only while no packet follows it.
    length_at_tail_.reset();
    if (packet.ends_in_tail()) {
        length_at_tail_ = static_cast<std::size_t>(position) * packet_payload_bytes + packet.payload.size();
    }
}

void FrameBuilder::add_inner(const Packet& packet, Counters& counters) {
    const std::size_t last = packets_ - 1;
    if (packet.counter >= last) {
        ++packets_past_end_;
        ++counters.packets_stray;
        return;
    }
    std::size_t earliest = packet.counter;
    while (counter_wraps_ && earliest + reorder_limit < end_) {
        earliest += lap;
    }
    if (earliest < last && !filled_[earliest] &&
        (earliest == end_ || (earliest < end_ + reorder_limit && is_test_pattern(packet)))) {
        place(earliest, packet);
        return;
    }
    for (std::size_t position = packet.counter; position < last; position += lap) {
        if (has_copy_at(position, packet)) {
            ++counters.packets_duplicate;
            return;
        }
    }
    for (std::size_t position = earliest; position < last; position += lap) {
        if (!filled_[position]) {
            place(position, packet);
            return;
        }
    }
    contradict(packet.counter);
}

void FrameBuilder::place(std::size_t position, const Packet& packet) {
    std::ranges::copy(packet.payload, payload_at(position).begin());
    filled_.set(position);
    fingerprints_[position] = fingerprint(packet);
    arrivals_.push_back(position);
    end_ = std::max(end_, position + 1);
}

void FrameBuilder::contradict(std::size_t position) {
    if (counter_wraps_) {
        doubted_.set();  // the order of arrival cannot be trusted, and every place was derived from it
    } else {
        doubted_.set(position);
    }
}

std::span<std::byte> FrameBuilder::payload_at(std::size_t position) const {
    return slot_->bytes().subspan(sizeof(FrameHeader) + position * packet_payload_bytes,
                                  format_.payload_bytes(position));
}

bool FrameBuilder::has_copy_at(std::size_t position, const Packet& packet) const {
    return filled_[position] && same_bytes(payload_at(position), packet.payload);
}

FrameBuilder::Places FrameBuilder::ambiguous_places() const {
    Places ambiguous;
    Places taken;
    const std::size_t last = packets_ - 1;
    std::size_t ceiling = last;
    for (const std::size_t position : std::views::reverse(arrivals_)) {
        std::size_t latest = position;
        for (std::size_t other = position + lap; other < std::min(last, ceiling + reorder_limit);
             other += lap) {
            latest = taken[other] ? latest : other;
        }
        taken.set(latest);
        ambiguous[position] = latest != position;
        ceiling = std::min(ceiling, latest);
    }
    return ambiguous;
}

FrameBuilder::Closed FrameBuilder::close() {
    open_ = false;
    Closed closed{.item = nullptr, .had_slot = slot_ != nullptr};
    closed.header.number = number_.value_or(0);
    closed.header.time = wall_time_;

    constexpr std::size_t more_than_strays = 3;
    if (!has_last_packet() && (length_at_tail_ || packets_past_end_ >= more_than_strays)) {
        closed.wrong_length =
            length_at_tail_.value_or(static_cast<std::size_t>(reach_ + 1) * packet_payload_bytes);
    }
    const Places certain = filled_ & ~doubted_ & (counter_wraps_ ? ~ambiguous_places() : ~Places{});
    closed.uncertain_packets = (filled_ & ~certain).count();
    closed.header.lost = ~certain & (~Places{} >> (max_frame_packets - packets_));
    if (closed.wrong_length || certain.none()) {
        slot_.reset();
        return closed;
    }

    for (std::size_t position = 0; position < packets_; ++position) {
        if (!certain[position]) {
            std::ranges::fill(payload_at(position), std::byte{});  // the slot still holds an earlier frame
        }
    }
    for (std::size_t unsent = format_.frame_bytes() - tail_bytes; unsent < format_.pixels_end();
         unsent += 2) {
        write_network(slot_->bytes(), sizeof(FrameHeader) + unsent, pixel_word::bad_bit);
    }
    closed.item = std::move(slot_);
    return closed;
}

FrameBuilder::Latecomer FrameBuilder::recognise(const Packet& packet) const {
    Latecomer verdict = Latecomer::contradiction;
    for (std::size_t position = packet.counter; position < packets_; position += lap) {
        if (!filled_[position]) {
            verdict = Latecomer::late;
        } else if (fingerprints_[position] == fingerprint(packet)) {
            return Latecomer::duplicate;
        }
    }
    return verdict;
}

}  // namespace fccd
