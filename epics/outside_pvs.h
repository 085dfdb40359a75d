#pragma once

#include <memory>

#include "daemon/control/beamline.h"

namespace fccd {

/// The beamline as other IOCs show it, over Channel Access. With no PV named, it opens no socket.
class OutsidePvs : public Beamline {
public:
    /// Takes the settings whose names end in _pv or _pvs, and waits up to two seconds for their first values.
    explicit OutsidePvs(const Settings& settings);
    ~OutsidePvs() override;
    OutsidePvs(const OutsidePvs&) = delete;
    OutsidePvs& operator=(const OutsidePvs&) = delete;

    [[nodiscard]] Readings sensor_celsius() const override;
    [[nodiscard]] Readings supply_volts() const override;
    void switch_supplies(bool on) override;
    void shut_out_light(bool shut) override;
    [[nodiscard]] NamedValues metadata() const override;

private:
    struct Client;

    std::unique_ptr<Client> client_;
};

}  // namespace fccd
