#pragma once

#include <memory>

#include "daemon/station/station.h"

namespace fccd {

/// An EPICS IOC in this process, which serves a station over Channel Access and pvAccess.
/// A process can have one, once.
class Ioc {
public:
    /// Takes "prefix" and "access_file" from the settings.
    Ioc(Station& station, const Settings& settings);
    ~Ioc();
    Ioc(const Ioc&) = delete;
    Ioc& operator=(const Ioc&) = delete;

private:
    struct Records;

    Station& station_;
    std::unique_ptr<Records> records_;
    Station::Subscription subscription_;
};

}  // namespace fccd
