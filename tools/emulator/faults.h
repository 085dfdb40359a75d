#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace fccd {

/// The faults that the user asked for. docs/emulator.md gives the syntax.
class Faults {
public:
    enum class Kind : std::uint8_t {
        // At a packet.
        drop,
        swap,
        duplicate,
        stray,
        junk,
        bad,
        // At a frame.
        skip,
        restart,
        pause,
        shift,
        // At random.
        loss,
        frame_loss,
        reorder,
        duplicates,
        trailers,
        control_loss,
    };

    /// Throws InputError for text that is not a list of faults.
    Faults(std::string_view text, std::size_t packets_per_frame, std::uint64_t seed);

    /// Whether the fault happens at this frame, or at this packet of it.
    [[nodiscard]] bool strikes(Kind kind, std::uint64_t frame, std::size_t packet = 0) const;
    /// The sum of the values of such faults at this frame.
    [[nodiscard]] double amount(Kind kind, std::uint64_t frame) const;

private:
    struct Fault {
        Kind kind;
        /// Counted in packets from the start for a fault at a packet, and otherwise in frames.
        std::uint64_t first = 0;
        std::uint64_t count = 1;
        double value = 0;
    };

    [[nodiscard]] Fault parse(std::string_view text) const;

    std::size_t packets_per_frame_;
    std::uint64_t seed_;
    std::vector<Fault> faults_;
};

}  // namespace fccd
