#pragma once

#include <chrono>
#include <memory>
#include <string_view>

#include "daemon/control/registers.h"
#include "daemon/wire/endpoint.h"

namespace fccd {

/// Reads and writes the camera's registers over UDP. The protocol has no sequence numbers and acknowledges
/// nothing, so only one thread of one program may use a camera at a time.
class RegisterLink {
public:
    explicit RegisterLink(const Endpoint& camera);
    ~RegisterLink();
    RegisterLink(const RegisterLink&) = delete;
    RegisterLink& operator=(const RegisterLink&) = delete;

    /// Throws if the camera does not answer.
    [[nodiscard]] reg::Word read(reg::Word wanted);
    /// Throws unless the register then reads as `value`.
    void write(reg::Word address, reg::Word value);
    /// For command registers, which cannot be read back.
    void send(reg::Word address, reg::Word value);
    void send_firmware(std::string_view piece);

private:
    struct Socket;

    Endpoint camera_;
    std::unique_ptr<Socket> socket_;
};

}  // namespace fccd
