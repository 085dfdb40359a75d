#include "tools/emulator/camera.h"

#include <algorithm>

#include "processing/fastccd/pixel_word.h"
#include "tools/emulator/random.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Kind = Faults::Kind;
using Seconds = std::chrono::duration<double>;

/// A full frame takes 10 ms to read out, however long its exposure was.
constexpr Seconds slowest_packet_interval = 44us;
constexpr std::byte filler{0x0A};

}  // namespace

EmulatedCamera::EmulatedCamera(const Settings& settings)
    : format_{Geometry::parse(settings.required("geometry")), settings.integer("extra_bytes")},
      sensor_{format_.geometry(), settings.count("seed")},
      scene_{make_scene(settings, sensor_)},
      faults_{settings.text("faults"), format_.packets(), settings.count("seed")},
      gain_{settings.text("gain")},
      noise_key_{static_cast<std::uint64_t>(settings.text("scene").front())},
      wire_number_{static_cast<std::uint16_t>(settings.count("first_number"))} {
    const std::uint64_t prepared_frames = scene_->loop_frames();
    prepared_.resize(prepared_frames * format_.frame_bytes());
    std::span<std::byte> rest = prepared_.bytes();
    for (std::uint64_t frame = 0; frame < prepared_frames; ++frame) {
        for (std::size_t position = 0; position < format_.packets(); ++position) {
            render(frame, position, rest.first(format_.payload_bytes(position)));
            rest = rest.subspan(format_.payload_bytes(position));
        }
    }
}

std::uint64_t EmulatedCamera::run(const Burst& burst, PacketOutput& output, const StopFlag& stop) {
    burst_ = burst;
    Seconds paused = burst.delay;
    std::uint64_t exposed = 0;
    for (; burst.frames == 0 || exposed < burst.frames; ++exposed, ++next_frame_, ++wire_number_) {
        const std::uint64_t frame = next_frame_;
        paused += Seconds{faults_.amount(Kind::pause, frame)};
        pedestal_shift_ += static_cast<float>(faults_.amount(Kind::shift, frame));
        if (faults_.strikes(Kind::restart, frame)) {
            wire_number_ = 0;
        }
        const Seconds start = paused + burst.period * static_cast<double>(exposed);
        while (!stop && !output.advance_to(std::chrono::round<std::chrono::nanoseconds>(start))) {
        }
        if (stop) {
            break;
        }
        send_frame(frame, start, output);
        unlit_frames_ += burst.shutter_open ? 0 : 1;
    }
    if (overtaken_.size() > 0) {
        send(overtaken_.bytes(), output);
        overtaken_.clear();
    }
    return exposed;
}

void EmulatedCamera::send_frame(std::uint64_t frame, Seconds start, PacketOutput& output) {
    const bool lost = faults_.strikes(Kind::skip, frame) || faults_.strikes(Kind::frame_loss, frame);
    const Seconds interval = std::min(burst_.period / format_.packets(), slowest_packet_interval);
    for (std::size_t position = 0; position < format_.packets(); ++position) {
        packet_.resize(packet_header_bytes + format_.payload_bytes(position));
        write_packet_header(packet_.bytes(), static_cast<std::uint8_t>(position), wire_number_);
        fill_payload(frame, position,
                     packet_.bytes().subspan(packet_header_bytes));  // also if lost: the sample moves on
        if (!lost) {
            output.advance_to(std::chrono::round<std::chrono::nanoseconds>(start + interval * position));
            send_with_faults(frame, position, output);
        }
    }
    if (faults_.strikes(Kind::trailers, frame)) {
        packet_.resize(packet_header_bytes);
        write_packet_header(packet_.bytes(), static_cast<std::uint8_t>(format_.packets()), wire_number_);
        packet_.append(frame_tail);
        send(packet_.bytes(), output);
    }
}

void EmulatedCamera::fill_payload(std::uint64_t frame, std::size_t position, std::span<std::byte> payload) {
    const std::size_t loop = scene_->loop_frames();
    if (loop == 0 || pedestal_shift_ != 0 || burst_.range != 0 || !burst_.shutter_open) {
        render(frame, position, payload);
        return;
    }
    const std::size_t offset = frame % loop * format_.frame_bytes() + position * packet_payload_bytes;
    std::ranges::copy(prepared_.bytes().subspan(offset, payload.size()), payload.begin());
}

void EmulatedCamera::render(std::uint64_t frame, std::size_t position, std::span<std::byte> payload) {
    const std::size_t begin = position * packet_payload_bytes;
    const std::size_t end = begin + payload.size();
    std::ranges::fill(payload, filler);

    const std::size_t pixels_begin = std::max(begin, flush_bytes);
    if (const std::size_t pixels_end = std::min(end, format_.pixels_end()); pixels_begin < pixels_end) {
        const auto words =
            view_as<std::uint16_t>(payload.subspan(pixels_begin - begin, pixels_end - pixels_begin));
        const std::size_t first_word = (pixels_begin - flush_bytes) / sizeof(std::uint16_t);
        charge_.assign(words.size(), 0);
        if (burst_.shutter_open) {
            scene_->expose(frame - unlit_frames_, first_word, charge_);
        }
        for (float& charge : charge_) {
            charge += pedestal_shift_;
        }
        sensor_.read_out(first_word, charge_, hash_of(noise_key_, frame), range_of(frame), words);
    }

    const std::size_t tail_begin = format_.frame_bytes() - tail_bytes;
    for (std::size_t offset = std::max(begin, tail_begin); offset < end; ++offset) {
        payload[offset - begin] = frame_tail.at(offset - tail_begin);
    }
}

std::size_t EmulatedCamera::range_of(std::uint64_t frame) const {
    if (burst_.range != 0 || gain_ == "auto") {
        return burst_.range;
    }
    if (gain_ == "cycle") {
        return frame % pixel_word::ranges;
    }
    return gain_ == "x4" ? 1 : 2;
}

void EmulatedCamera::send_with_faults(std::uint64_t frame, std::size_t position, PacketOutput& output) {
    const auto strikes = [&](Kind kind) { return faults_.strikes(kind, frame, position); };
    if (strikes(Kind::junk)) {
        send_junk(output);
    }
    if (strikes(Kind::stray)) {
        constexpr std::uint16_t far = 30'000;
        const auto counter = static_cast<std::uint8_t>(position);
        write_packet_header(packet_.bytes(), counter, static_cast<std::uint16_t>(wire_number_ + far));
        send(packet_.bytes(), output);
        write_packet_header(packet_.bytes(), counter, wire_number_);
    }
    if (strikes(Kind::bad) && packet_.size() > packet_header_bytes + 2 * tail_bytes) {
        packet_.bytes()[packet_.size() - 2 * tail_bytes] |= std::byte{pixel_word::bad_bit >> 8U};
    }
    if (strikes(Kind::drop) || strikes(Kind::loss)) {
        return;
    }
    if (overtaken_.size() == 0 && (strikes(Kind::swap) || strikes(Kind::reorder))) {
        overtaken_.append(packet_.bytes());
        return;
    }
    send(packet_.bytes(), output);
    if (strikes(Kind::duplicate) || strikes(Kind::duplicates)) {
        send(packet_.bytes(), output);
    }
    if (overtaken_.size() > 0) {
        send(overtaken_.bytes(), output);
        overtaken_.clear();
    }
}

void EmulatedCamera::send_junk(PacketOutput& output) {
    const std::vector<std::byte> junk(9000, filler);
    for (const std::size_t size : {std::size_t{0}, packet_header_bytes - 1, packet_bytes, junk.size()}) {
        send(std::span{junk}.first(size), output);
    }
}

void EmulatedCamera::send(std::span<const std::byte> datagram, PacketOutput& output) {
    output.send(datagram);
    ++packets_sent_;
}

}  // namespace fccd
