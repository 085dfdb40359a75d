#include "epics/outside_pvs.h"

#include <alarm.h>
#include <cadef.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <list>
#include <mutex>
#include <utility>

#include "processing/core/error.h"
#include "processing/core/log.h"
#include "processing/core/task_thread.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

/// Follows one PV. All but `value` is for the thread that has the Channel Access context.
class Watch {
public:
    explicit Watch(std::string_view name) : name_{name} {
        if (ca_create_channel(name_.c_str(), on_connection, this, CA_PRIORITY_DEFAULT, &channel_) !=
            ECA_NORMAL) {
            throw InputError{"'{}' cannot be the name of a PV", name_};
        }
    }
    ~Watch() { ca_clear_channel(channel_); }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    [[nodiscard]] const std::string& name() const { return name_; }

    /// Empty while it is not connected, or its own IOC calls it invalid.
    [[nodiscard]] std::optional<Value> value() const {
        const std::scoped_lock lock{mutex_};
        return value_;
    }

    [[nodiscard]] std::optional<double> number() const {
        const std::optional<Value> held = value();
        const double* real = held ? std::get_if<double>(&*held) : nullptr;
        return real != nullptr && std::isfinite(*real) ? std::optional{*real} : std::nullopt;
    }

    /// Waits for the put to complete, as a shutter's does when it has moved.
    void put(double value) {
        auto done = std::make_unique<std::promise<int>>();
        std::future<int> status = done->get_future();
        const auto on_done = [](event_handler_args event) {
            const std::unique_ptr<std::promise<int>> promise{static_cast<std::promise<int>*>(event.usr)};
            promise->set_value(event.status);
        };
        const bool sent =
            ca_array_put_callback(DBR_DOUBLE, 1, channel_, &value, on_done, done.get()) == ECA_NORMAL;
        if (sent) {
            std::ignore = done.release();
            ca_flush_io();
        }
        if (!sent || status.wait_for(30s) != std::future_status::ready || status.get() != ECA_NORMAL) {
            throw Error{"cannot write to the PV {}", name_};
        }
    }

private:
    void set(std::optional<Value> value) {
        const std::scoped_lock lock{mutex_};
        value_ = std::move(value);
    }

    static void on_connection(connection_handler_args event) {
        Watch& watch = *static_cast<Watch*>(ca_puser(event.chid));
        if (event.op != CA_OP_CONN_UP) {
            watch.set(std::nullopt);
        } else if (!std::exchange(watch.subscribed_, true)) {
            ca_create_subscription(ca_field_type(event.chid) == DBF_STRING ? DBR_STS_STRING : DBR_STS_DOUBLE,
                                   1, event.chid, DBE_VALUE | DBE_ALARM, on_value, &watch, nullptr);
            ca_flush_io();
        }
    }

    static void on_value(event_handler_args event) {
        Watch& watch = *static_cast<Watch*>(event.usr);
        const auto* text = static_cast<const dbr_sts_string*>(event.dbr);
        if (event.status != ECA_NORMAL || text->severity == INVALID_ALARM) {
            watch.set(std::nullopt);
        } else if (event.type == DBR_STS_STRING) {
            watch.set(std::string{text->value});
        } else {
            watch.set(static_cast<const dbr_sts_double*>(event.dbr)->value);
        }
    }

    std::string name_;
    chid channel_ = nullptr;
    bool subscribed_ = false;
    mutable std::mutex mutex_;
    std::optional<Value> value_;
};

using Watches = std::list<Watch>;

Beamline::Readings readings_of(const Watches& watches) {
    Beamline::Readings readings;
    for (const Watch& watch : watches) {
        readings.push_back(watch.number());
    }
    return readings;
}

}  // namespace

struct OutsidePvs::Client {
    Watches temperatures;
    Watches supplies;
    Watches supply_switch;
    Watches shutter;
    Watches saved;
    std::optional<double> shutter_before;
    TaskThread thread;

    auto lists() {
        return std::to_array<std::pair<std::string_view, Watches*>>({{"temperature_pvs", &temperatures},
                                                                     {"supply_pvs", &supplies},
                                                                     {"supply_switch_pv", &supply_switch},
                                                                     {"shutter_pv", &shutter},
                                                                     {"saved_pvs", &saved}});
    }

    std::string silent_names() {
        std::string names;
        for (const auto& [setting, watches] : lists()) {
            for (const Watch& watch : *watches) {
                names += watch.value() ? "" : " " + watch.name();
            }
        }
        return names;
    }

    void connect(const Settings& settings) {
        for (const auto& [setting, watches] : lists()) {
            for (const std::string_view name :
                 split(settings.find(setting) != nullptr ? std::string_view{settings.text(setting)} : "",
                       ",; \t\r\n")) {
                if (ca_current_context() == nullptr) {
                    ca_context_create(ca_enable_preemptive_callback);
                }
                watches->emplace_back(name);
                ca_flush_io();
            }
        }
    }

    Client() = default;
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;

    ~Client() {
        thread.post([this] {
            for (const auto& [setting, watches] : lists()) {
                watches->clear();
            }
            if (ca_current_context() != nullptr) {
                ca_context_destroy();
            }
        });
    }
};

OutsidePvs::OutsidePvs(const Settings& settings) : client_{std::make_unique<Client>()} {
    client_->thread.call([&] { client_->connect(settings); });
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (!client_->silent_names().empty() && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(10ms);
    }
    if (const std::string names = client_->silent_names(); !names.empty()) {
        log::warning("these PVs give no valid value yet:{}. Check their names and EPICS_CA_ADDR_LIST", names);
    }
}

OutsidePvs::~OutsidePvs() = default;

Beamline::Readings OutsidePvs::sensor_celsius() const {
    return readings_of(client_->temperatures);
}

Beamline::Readings OutsidePvs::supply_volts() const {
    return readings_of(client_->supplies);
}

void OutsidePvs::switch_supplies(bool on) {
    for (Watch& watch : client_->supply_switch) {
        client_->thread.call([&] { watch.put(on ? 1 : 0); });
    }
}

void OutsidePvs::shut_out_light(bool shut) {
    for (Watch& watch : client_->shutter) {
        client_->thread.call([&] {
            // One whose state is unknown stays closed afterwards.
            const std::optional<double> before = std::exchange(client_->shutter_before, watch.number());
            watch.put(shut ? 0 : before.value_or(0));
        });
    }
}

NamedValues OutsidePvs::metadata() const {
    NamedValues values;
    for (const Watches* watches : {&client_->temperatures, &client_->saved}) {
        for (const Watch& watch : *watches) {
            std::string name = "pv:" + watch.name();
            std::ranges::replace(name, '/', '_');
            values[name] = watch.value().value_or(std::string{"not connected"});
        }
    }
    return values;
}

}  // namespace fccd
