#include "daemon/wire/endpoint.h"

#include <arpa/inet.h>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {

Endpoint Endpoint::parse(std::string_view text, std::string_view flag,
                         std::optional<std::uint16_t> default_port) {
    const std::size_t colon = text.find(':');
    const std::string host = lower_case(trim(text.substr(0, colon)));
    const auto port =
        colon == std::string_view::npos ? default_port : parse_number<std::uint16_t>(text.substr(colon + 1));
    in_addr address{};
    if (!port || ::inet_pton(AF_INET, host == "localhost" ? "127.0.0.1" : host.c_str(), &address) != 1) {
        throw InputError{"{} must be an IPv4 address and a port, such as 127.0.0.1:49201, not '{}'", flag,
                         text};
    }
    return {ntohl(address.s_addr), *port};
}

std::string Endpoint::text() const {
    return std::format("{}.{}.{}.{}:{}", address >> 24U, (address >> 16U) & 0xFFU, (address >> 8U) & 0xFFU,
                       address & 0xFFU, port);
}

}  // namespace fccd
