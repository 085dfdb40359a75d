#pragma once

#include <optional>
#include <vector>

#include "processing/core/settings.h"

namespace fccd {

/// What lies around the camera, and is not controlled by it. Thread-safe.
class Beamline {
public:
    /// One entry for each instrument that is configured, empty while it gives no valid value.
    using Readings = std::vector<std::optional<double>>;

    virtual ~Beamline() = default;

    [[nodiscard]] virtual Readings sensor_celsius() const = 0;
    /// The head's 4, 15 and 30 V supplies.
    [[nodiscard]] virtual Readings supply_volts() const = 0;
    /// Does nothing where they are switched by hand.
    virtual void switch_supplies(bool on) = 0;

    /// Closes the shutter, or puts it back as it was. Does nothing where there is none to control.
    virtual void shut_out_light(bool shut) = 0;

    /// Values to store with each file.
    [[nodiscard]] virtual NamedValues metadata() const = 0;
};

}  // namespace fccd
