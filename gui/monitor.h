#pragma once

#include <QPointer>
#include <QTimer>
#include <deque>
#include <list>
#include <map>
#include <mutex>

#include "daemon/station/station.h"

namespace fccd::gui {

/// A station as the GUI thread sees it. The station's threads only leave their latest values here, and never
/// wait for the event loop, so a window that hangs costs the daemon neither time nor memory.
class Monitor {
public:
    explicit Monitor(Station& station);

    [[nodiscard]] Station& station() const { return station_; }
    [[nodiscard]] bool connected() const { return connected_; }
    [[nodiscard]] bool has(std::string_view name) const { return entries_.contains(name); }
    [[nodiscard]] const Channel& channel(std::string_view name) const { return *entries_.at(name).channel; }

    [[nodiscard]] Alarm alarm(std::string_view name) const { return entries_.at(name).reading.alarm; }
    [[nodiscard]] QString text(std::string_view name) const;
    [[nodiscard]] double number(std::string_view name) const;
    /// Whether a choice is any but its first.
    [[nodiscard]] bool on(std::string_view name) const;

    /// Returns false, and tells the listeners to messages why, if the value is refused.
    bool write(std::string_view name, const QString& text);
    /// Writes the second choice, or the first.
    bool switch_to(std::string_view name, bool on);

    /// Calls `changed` soon, and again whenever the connection or a channel whose name starts with one of
    /// `prefixes` has changed. While `owner` is a hidden widget, the call waits.
    void watch(std::vector<std::string> prefixes, QObject* owner, std::function<void()> changed);
    /// Unlike other values, every status message is delivered.
    void on_message(std::function<void(const QString&, Alarm)> listener);
    void tell(const QString& message, Alarm alarm) const;

    /// Takes in what has changed. A timer calls it.
    void catch_up();

private:
    struct Entry {
        const Channel* channel;
        Reading reading;
    };
    struct Watcher {
        std::vector<std::string> prefixes;
        QPointer<QObject> owner;
        std::function<void()> changed;
        bool due = true;
    };

    void take_changes();

    Station& station_;
    bool connected_;
    std::map<std::string_view, Entry> entries_;
    std::list<Watcher> watchers_;
    std::vector<std::function<void(const QString&, Alarm)>> message_listeners_;
    QTimer timer_;

    std::mutex mutex_;
    std::map<std::string_view, Entry> changes_;
    std::deque<Reading> messages_;
    Station::Subscription subscription_;
};

}  // namespace fccd::gui
