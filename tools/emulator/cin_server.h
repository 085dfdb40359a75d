#pragma once

#include <functional>
#include <memory>

#include "daemon/control/beamline.h"
#include "daemon/wire/endpoint.h"
#include "processing/fastccd/geometry.h"

namespace fccd {

/// The whole camera on three UDP ports, with a cold head, its supplies and a shutter. It sends frames, when
/// triggered, to whoever last opened its stream. Thread-safe.
class CinServer : public Beamline {
public:
    /// Takes the settings of `fccd emulate`. With port 0 it picks free ports.
    CinServer(const Settings& settings, Endpoint control);
    ~CinServer() override;
    CinServer(const CinServer&) = delete;
    CinServer& operator=(const CinServer&) = delete;

    [[nodiscard]] Endpoint control_address() const;
    [[nodiscard]] Endpoint data_address() const;

    /// A real camera's geometry is in its timing file. This one asks `geometry`, if set, at each trigger.
    void follow_geometry(std::function<Geometry()> geometry);

    [[nodiscard]] std::vector<std::string> violations() const;
    [[nodiscard]] std::uint64_t register_changes() const;

    [[nodiscard]] Readings sensor_celsius() const override;
    [[nodiscard]] Readings supply_volts() const override;
    void switch_supplies(bool on) override;
    void shut_out_light(bool shut) override;
    [[nodiscard]] NamedValues metadata() const override { return {}; }

private:
    struct Machine;

    std::unique_ptr<Machine> machine_;
};

}  // namespace fccd
