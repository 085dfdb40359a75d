#pragma once

#include <memory>
#include <string>

#include "daemon/station/station.h"

namespace fccd {

/// Serves the latest image over pvAccess as an NTNDArray. A slow client gets the newest, and holds up nobody.
class NtImage {
public:
    /// Must come before the IOC runs.
    explicit NtImage(const std::string& name);
    ~NtImage();
    NtImage(const NtImage&) = delete;
    NtImage& operator=(const NtImage&) = delete;

    void post(const Snapshot& snapshot);

private:
    struct Server;

    std::unique_ptr<Server> server_;
};

}  // namespace fccd
