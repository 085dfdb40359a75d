#pragma once

#include <dbAddr.h>

#include <string>

#include "daemon/station/station.h"
#include "processing/core/task_thread.h"

namespace fccd {

/// Makes the two device supports known. Call after their definitions are loaded.
void register_device_support();

[[nodiscard]] DBADDR find_record(const std::string& name);
/// Sets a record, and processes it so that monitors hear of it.
void post_to_record(DBADDR& record, short type, const void* values, std::size_t count,
                    Alarm alarm = Alarm::none);

/// Joins one channel to its records.
///
/// A client's put reaches the station at once, so puts keep their order. Changes come back through the
/// `publisher`, so they keep theirs, and the daemon never waits for a record's lock. A put-completion is held
/// by the hidden waiter record until the put's effects are published, and for an action until that has ended.
/// The setpoint itself is never busy, so it takes a 0 while a 1 is pending.
class RecordLink {
public:
    RecordLink(Station& station, TaskThread& publisher, const Channel& channel, const std::string& prefix);
    ~RecordLink();
    RecordLink(const RecordLink&) = delete;
    RecordLink& operator=(const RecordLink&) = delete;

    /// On the publisher's thread.
    void publish(const Reading& reading);
    /// From now on, puts are refused.
    void disconnect();

    // For the device supports, which are called with the setpoint's lock held.
    long take_put();
    void hold_completion();

private:
    void write_value(DBADDR& record, const Value& value) const;
    [[nodiscard]] std::string put_text();
    /// Once no put is on its way: shows the station's value in the setpoint, and completes what can be.
    void settle();

    Station& station_;
    TaskThread& publisher_;
    const Channel& channel_;
    DBADDR setpoint_{};
    DBADDR waiter_{};
    DBADDR read_back_{};
    DBADDR array_{};
    DBADDR columns_{};

    // Guarded by the setpoint's lock, which its waiter shares.
    Value latest_;
    std::size_t puts_in_flight_ = 0;
    bool refreshing_ = false;
    bool just_put_ = false;
    bool put_was_stop_ = false;
    bool waits_for_end_ = false;
};

}  // namespace fccd
