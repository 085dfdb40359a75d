#include "epics/remote_station.h"

#include <cadef.h>

#include <cstring>
#include <future>
#include <map>
#include <utility>

#include "daemon/plugins/channels.h"
#include "daemon/station/board.h"
#include "daemon/station/view_channels.h"
#include "epics/records.h"
#include "processing/core/error.h"
#include "processing/core/task_thread.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Type = Parameter::Type;

constexpr std::string_view frame_counter = "View1:UniqueId_RBV";

/// One PV. It is made and destroyed on the thread that has the context; its callbacks come on others.
class Pv {
public:
    using Callback = std::function<void(const event_handler_args&)>;

    /// With a `type`, `on_value` follows the PV. Without one, it gets the answers to `fetch`.
    explicit Pv(const std::string& name, Callback on_value = {}, std::optional<chtype> type = {})
        : on_value_{std::move(on_value)} {
        if (ca_create_channel(
                name.c_str(), [](connection_handler_args) {}, this, CA_PRIORITY_DEFAULT, &id_) !=
            ECA_NORMAL) {
            throw InputError{"'{}' cannot be the name of a PV", name};
        }
        if (type) {
            ca_create_subscription(*type, 0, id_, DBE_VALUE | DBE_ALARM, deliver, this, nullptr);
        }
    }
    ~Pv() { ca_clear_channel(id_); }
    Pv(const Pv&) = delete;
    Pv& operator=(const Pv&) = delete;

    [[nodiscard]] chid id() const { return id_; }
    [[nodiscard]] bool connected() const { return ca_state(id_) == cs_conn; }
    [[nodiscard]] bool fetch(chtype type) {
        return ca_array_get_callback(type, 0, id_, deliver, this) == ECA_NORMAL;
    }

private:
    static void deliver(event_handler_args event) { static_cast<Pv*>(event.usr)->on_value_(event); }

    Callback on_value_;
    chid id_ = nullptr;
};

/// With the alarm.
chtype type_of(const Parameter& row) {
    switch (row.type) {
        case Type::integer:
            return DBR_STS_LONG;
        case Type::real:
            return DBR_STS_DOUBLE;
        case Type::text:
            return DBR_STS_STRING;
        case Type::path:
            return DBR_STS_CHAR;
        default:
            return DBR_STS_ENUM;
    }
}

Reading reading_of(const Channel& channel, const event_handler_args& event) {
    const void* const value = dbr_value_ptr(event.dbr, event.type);
    const auto alarm = static_cast<Alarm>(static_cast<const dbr_sts_long*>(event.dbr)->severity & 3);
    const auto text = [value](long most) {
        const auto* start = static_cast<const char*>(value);
        return std::string{start, ::strnlen(start, static_cast<std::size_t>(most))};
    };
    switch (event.type) {
        case DBR_STS_LONG:
            return {std::int64_t{*static_cast<const dbr_long_t*>(value)}, alarm};
        case DBR_STS_DOUBLE:
            return {*static_cast<const dbr_double_t*>(value), alarm};
        case DBR_STS_STRING:
            return {text(MAX_STRING_SIZE), alarm};
        case DBR_STS_CHAR:
            return {text(event.count), alarm};
        default:
            return {channel.choice(*static_cast<const dbr_enum_t*>(value)), alarm};
    }
}

int put(const Pv& pv, const Channel& channel, const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value);
        text != nullptr && channel.row.type != Type::choice) {
        return channel.row.type == Type::path
                   ? ca_array_put(DBR_CHAR, text->size() + 1, pv.id(), text->c_str())
                   : ca_put(DBR_STRING, pv.id(), text->c_str());
    }
    const auto* integer = std::get_if<std::int64_t>(&value);
    double number = integer != nullptr ? static_cast<double>(*integer) : 0;
    if (integer == nullptr) {
        number = channel.row.type == Type::real ? std::get<double>(value)
                                                : static_cast<double>(channel.index_of(value));
    }
    return ca_put(DBR_DOUBLE, pv.id(), &number);
}

/// Which channels the daemon's plug-ins have. Empty if it does not answer within a second.
std::string plugin_description(const std::string& prefix) {
    const auto fetch = [&] {
        constexpr double patience_s = 1;
        std::string text;
        ca_context_create(ca_disable_preemptive_callback);
        chid id = nullptr;
        const std::string name = prefix + std::string{plugin_description_channel};
        if (ca_create_channel(name.c_str(), nullptr, nullptr, CA_PRIORITY_DEFAULT, &id) == ECA_NORMAL &&
            ca_pend_io(patience_s) == ECA_NORMAL) {
            text.resize(ca_element_count(id));
            ca_array_get(DBR_CHAR, text.size(), id, text.data());
            ca_pend_io(patience_s);
        }
        if (id != nullptr) {
            ca_clear_channel(id);
        }
        ca_context_destroy();
        return text.substr(0, text.find('\0'));
    };
    return std::async(std::launch::async, fetch).get();  // a context belongs to its thread
}

}  // namespace

class RemoteStation::Client {
public:
    explicit Client(std::string prefix)
        : table{plugin_description(prefix)},
          prefix_{std::move(prefix)},
          thread_{250ms, [this] { keep_in_touch(); }} {
        thread_.call([this] {
            ca_context_create(ca_enable_preemptive_callback);
            // A refused put and a lost circuit are both shown in other ways.
            ca_add_exception_event([](exception_handler_args) {}, nullptr);
            search();
        });
    }

    ~Client() {
        thread_.call([this] {
            scout_.reset();
            links_.clear();
            ca_context_destroy();
        });
    }
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;

    void write(std::string_view name, std::string_view text) {
        thread_.call([&] {
            const auto found = links_.find(name);
            if (found == links_.end() || !found->second.setpoint) {
                throw InputError{"{}{} cannot be written, or the daemon does not answer", prefix_, name};
            }
            const Link& link = found->second;
            const int status = put(*link.setpoint, *link.channel, parse_value(link.channel->row, name, text));
            if (status != ECA_NORMAL) {
                throw InputError{"{}{} was not written: {}", prefix_, name, ca_message(status)};
            }
            ca_flush_io();
        });
    }

    [[nodiscard]] bool may_write(std::string_view name) const {
        const std::scoped_lock lock{mutex_};
        return !forbidden_.contains(name);
    }

    /// Fetches the array, now or when it next changes.
    void want(std::string_view name) {
        const std::scoped_lock lock{mutex_};
        if (auto& [key, bulk] = *bulks_.try_emplace(std::string{name}).first;
            !std::exchange(bulk.wanted, true)) {
            thread_.post([this, &key] { fetch_if_due(key); });
        }
    }

    StationChannels table;
    Board mirror{table.channels};
    std::atomic<bool> connected = false;

private:
    struct Link {
        const Channel* channel = nullptr;
        std::optional<Pv> setpoint{};
        std::optional<Pv> columns{};
        std::optional<Pv> data{};
        std::optional<Pv> reading{};
    };

    /// How the fetching of one array stands.
    struct Bulk {
        bool wanted = false;
        bool stale = false;
        bool in_flight = false;
        std::size_t columns = 0;
    };

    /// Channel Access searches ever more seldom, so a new search for one PV finds a restarted daemon far
    /// sooner.
    void search() {
        scout_.emplace(prefix_ + "Status1:State_RBV");
        search_again_ = std::chrono::steady_clock::now() + 2s;
        ca_flush_io();
    }

    void keep_in_touch() {
        if (!scout_) {
            return;
        }
        if (!scout_->connected()) {
            connected = false;
            links_.clear();
            if (std::chrono::steady_clock::now() >= search_again_) {
                search();
            }
        } else if (links_.empty()) {
            for (const Channel& channel : mirror.channels()) {
                link(channel);
            }
            ca_flush_io();
        } else {
            note_rights();
            connected = true;
        }
    }

    void link(const Channel& channel) {
        Link& link = links_[channel.name()];
        link.channel = &channel;
        const bool is_frame = channel.name() == frame_counter;
        const bool is_bulk = is_frame || channel.role == Channel::Role::array;
        if (channel.writable()) {
            link.setpoint.emplace(prefix_ + std::string{channel.name()});
        } else if (is_bulk) {
            change(channel, [](Bulk& bulk) { bulk.in_flight = false; });
            link.columns.emplace(
                prefix_ + (is_frame ? "View1:Columns_RBV" : columns_name(channel)),
                [this, &channel](const event_handler_args& event) {
                    const dbr_long_t columns =
                        event.status == ECA_NORMAL ? *static_cast<const dbr_long_t*>(event.dbr) : 0;
                    change(channel, [columns](Bulk& bulk) {
                        bulk.columns = static_cast<std::size_t>(std::max(columns, 0));
                        bulk.stale = true;
                    });
                },
                DBR_LONG);
            link.data.emplace(
                prefix_ + std::string{is_frame ? "View1:ArrayData" : channel.name()},
                [this, &channel](const event_handler_args& event) { take_bulk(channel, event); });
        }
        const std::string name = reading_name(channel);
        link.reading.emplace(
            prefix_ + (name.empty() ? std::string{channel.name()} : name),
            [this, &channel, is_bulk](const event_handler_args& event) {
                if (is_bulk) {
                    change(channel, [](Bulk& bulk) { bulk.stale = true; });
                } else if (event.status == ECA_NORMAL) {
                    Reading reading = reading_of(channel, event);
                    mirror.set(channel.name(), std::move(reading.value), reading.alarm);
                }
            },
            type_of(channel.row));
    }

    /// Also catches up with arrays that were wanted before their PV had connected.
    void note_rights() {
        std::set<std::string_view> forbidden;
        for (const auto& [name, link] : links_) {
            if (link.setpoint && link.setpoint->connected() && ca_write_access(link.setpoint->id()) == 0) {
                forbidden.insert(name);
            } else if (link.data) {
                fetch_if_due(name);
            }
        }
        const std::scoped_lock lock{mutex_};
        forbidden_ = std::move(forbidden);
    }

    void change(const Channel& channel, const std::function<void(Bulk&)>& step) {
        const std::scoped_lock lock{mutex_};
        step(bulks_[std::string{channel.name()}]);
        thread_.post([this, &channel] { fetch_if_due(channel.name()); });
    }

    void fetch_if_due(std::string_view name) {
        const auto link = links_.find(name);
        std::unique_lock lock{mutex_};
        Bulk& bulk = bulks_[std::string{name}];
        if (link == links_.end() || !bulk.wanted || !bulk.stale || bulk.in_flight) {
            return;
        }
        bulk = {.in_flight = true, .columns = bulk.columns};
        lock.unlock();
        std::optional<Pv>& data = link->second.data;
        if (!data || !data->fetch(name == frame_counter ? DBR_SHORT : DBR_FLOAT)) {
            lock.lock();
            bulk = {.wanted = true, .stale = true, .columns = bulk.columns};
        }
        ca_flush_io();
    }

    void take_bulk(const Channel& channel, const event_handler_args& event) {
        const auto count = event.status == ECA_NORMAL ? static_cast<std::size_t>(event.count) : 0;
        std::size_t columns = 0;
        bool fits = false;
        change(channel, [&](Bulk& bulk) {
            columns = bulk.columns;
            // If not, the array has changed its shape meanwhile, and its counter will say so.
            fits = event.status == ECA_NORMAL && (count == 0 || (columns > 0 && count % columns == 0));
            bulk.in_flight = false;
            bulk.wanted |= !fits;
        });
        const std::size_t rows = count / std::max<std::size_t>(columns, 1);
        if (fits && channel.role == Channel::Role::array) {
            const auto* values = static_cast<const float*>(event.dbr);
            mirror.set_array(channel.name(),
                             {columns, rows, {values, values + std::min(count, channel.capacity)}});
        } else if (fits) {
            const auto* words = static_cast<const std::uint16_t*>(event.dbr);
            mirror.set_snapshot(view_block, count == 0 ? nullptr
                                                       : std::make_shared<Snapshot>(
                                                             WordImage{columns, rows, {words, words + count}},
                                                             mirror.count(frame_counter) + 1,
                                                             mirror.real("View1:TimeStamp_RBV")));
            mirror.add_count(frame_counter, 1);
        }
    }

    std::string prefix_;
    mutable std::mutex mutex_;
    std::map<std::string, Bulk, std::less<>> bulks_;
    std::set<std::string_view> forbidden_;

    // Of `thread_`.
    std::optional<Pv> scout_;
    std::chrono::steady_clock::time_point search_again_;
    std::map<std::string_view, Link> links_;
    TaskThread thread_;
};

RemoteStation::RemoteStation(const std::string& prefix) : client_{std::make_unique<Client>(prefix)} {}

RemoteStation::~RemoteStation() = default;

std::span<const Channel> RemoteStation::channels() const {
    return client_->mirror.channels();
}

Reading RemoteStation::read(std::string_view name) const {
    return client_->mirror.read(name);
}

void RemoteStation::write(std::string_view name, std::string_view text) {
    client_->write(name, text);
}

bool RemoteStation::connected() const {
    return client_->connected;
}

bool RemoteStation::may_write(std::string_view name) const {
    return client_->may_write(name);
}

Station::Subscription RemoteStation::listen(Listener listener) {
    return client_->mirror.listen(std::move(listener));
}

std::shared_ptr<const Image> RemoteStation::array(std::string_view name) const {
    client_->want(name);
    return client_->mirror.array(name);
}

std::shared_ptr<const Snapshot> RemoteStation::snapshot(std::string_view block) const {
    client_->want(frame_counter);
    return client_->mirror.snapshot(block);
}

}  // namespace fccd
