#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "processing/core/image.h"
#include "processing/core/settings.h"
#include "processing/fastccd/image_statistics.h"
#include "processing/fastccd/reduced_frame.h"

namespace fccd {

/// One named value of the daemon.
struct Channel {
    enum class Role : std::uint8_t {
        /// Written by clients. It reads back as written, and applies from the next run on.
        setting,
        /// Writing its second choice starts something, and its first asks that to end. It reads as the
        /// second until the thing has ended.
        action,
        /// Switches the hardware, and reads as the hardware is.
        toggle,
        /// Only read.
        status,
        /// An image or a curve, fetched with `Station::array`. Its reading goes up whenever that changes.
        array,
    };

    /// The row's `pv` is the channel's name. Its type `path` stands for any long text.
    Parameter row;
    Role role = Role::status;
    /// A second name under which a setting is read.
    std::string_view read_back{};
    /// Whether it comes back after a restart.
    bool saved = false;
    /// Whether it powers or configures the camera.
    bool hardware = false;
    /// The most values that an array holds.
    std::size_t capacity = 0;

    [[nodiscard]] bool writable() const { return role != Role::status && role != Role::array; }
    [[nodiscard]] std::string_view name() const { return row.pv; }
    /// The place of `value` among the channel's choices.
    [[nodiscard]] std::size_t index_of(const Value& value) const;
    /// Empty if there is no such choice.
    [[nodiscard]] std::string choice(std::size_t index) const;
};

enum class Alarm : std::uint8_t { none, minor, major, invalid };

struct Reading {
    Value value;
    Alarm alarm = Alarm::none;

    bool operator==(const Reading&) const = default;
};

struct Snapshot {
    WordImage image;
    /// Counts all frames since the daemon started.
    std::uint64_t id = 0;
    double timestamp = 0;
    /// The values of a frame that comes from a file. Its words are then empty, unless they were stored too.
    Image values{};

    /// A copy of the frame's words.
    [[nodiscard]] static std::shared_ptr<Snapshot> of(const ReducedFrame& raw, const Geometry& geometry,
                                                      std::uint64_t id);
};

/// All that EPICS and a viewer see of the daemon. Thread-safe.
class Station {
public:
    /// Gets every change, in order. It must neither block nor call the station.
    using Listener = std::function<void(const Channel&, const Reading&)>;
    using Subscription = std::shared_ptr<void>;

    virtual ~Station() = default;

    [[nodiscard]] virtual std::span<const Channel> channels() const = 0;
    [[nodiscard]] virtual Reading read(std::string_view name) const = 0;
    /// Throws InputError, and changes nothing but the status message, if the value is refused.
    virtual void write(std::string_view name, std::string_view text) = 0;
    /// False while a daemon in another process does not answer.
    [[nodiscard]] virtual bool connected() const { return true; }
    /// Whether this client is allowed to write the channel at all.
    [[nodiscard]] virtual bool may_write(std::string_view /*name*/) const { return true; }
    /// The listener first gets every present value. It is never called again once the result is released.
    [[nodiscard]] virtual Subscription listen(Listener listener) = 0;

    /// The latest value of an array channel. Never null, but empty until there is one.
    [[nodiscard]] virtual std::shared_ptr<const Image> array(std::string_view name) const = 0;
    /// The latest image of "image1:", "Pva1:" or "View1:", or null. That block's UniqueId_RBV changes with
    /// it.
    [[nodiscard]] virtual std::shared_ptr<const Snapshot> snapshot(std::string_view block) const = 0;
};

}  // namespace fccd
