#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fccd {

/// An IPv4 address and a UDP port, in the host's byte order.
struct Endpoint {
    std::uint32_t address = 0;
    std::uint16_t port = 0;

    /// From "IP:PORT", or from "IP" if there is a `default_port`. `flag` names the setting in an error.
    [[nodiscard]] static Endpoint parse(std::string_view text, std::string_view flag,
                                        std::optional<std::uint16_t> default_port = {});
    [[nodiscard]] std::string text() const;
    [[nodiscard]] bool is_loopback() const { return address >> 24U == 127; }

    bool operator==(const Endpoint&) const = default;
};

}  // namespace fccd
