#include "gui/monitor.h"

#include <QWidget>
#include <algorithm>
#include <utility>

#include "gui/widgets/look.h"
#include "processing/core/error.h"

namespace fccd::gui {

Monitor::Monitor(Station& station) : station_{station}, connected_{station.connected()} {
    subscription_ = station.listen([this](const Channel& channel, const Reading& reading) {
        constexpr std::size_t most_messages = 200;
        const std::scoped_lock lock{mutex_};
        changes_.insert_or_assign(channel.name(), Entry{&channel, reading});
        if (channel.name() == "cam1:StatusMessage_RBV") {
            messages_.push_back(reading);
            if (messages_.size() > most_messages) {
                messages_.pop_front();
            }
        }
    });
    take_changes();
    QObject::connect(&timer_, &QTimer::timeout, [this] { catch_up(); });
    timer_.start(10);
}

QString Monitor::text(std::string_view name) const {
    return qt(to_text(entries_.at(name).reading.value));
}

double Monitor::number(std::string_view name) const {
    const Value& value = entries_.at(name).reading.value;
    const auto* integer = std::get_if<std::int64_t>(&value);
    return integer != nullptr ? static_cast<double>(*integer) : std::get<double>(value);
}

bool Monitor::on(std::string_view name) const {
    return channel(name).index_of(entries_.at(name).reading.value) != 0;
}

bool Monitor::write(std::string_view name, const QString& text) {
    try {
        station_.write(name, text.toStdString());
        return true;
    } catch (const Error& error) {
        tell(error.what(), Alarm::minor);
        return false;
    }
}

bool Monitor::switch_to(std::string_view name, bool on) {
    return write(name, qt(channel(name).choice(on ? 1 : 0)));
}

void Monitor::watch(std::vector<std::string> prefixes, QObject* owner, std::function<void()> changed) {
    watchers_.push_back({std::move(prefixes), owner, std::move(changed)});
}

void Monitor::on_message(std::function<void(const QString&, Alarm)> listener) {
    message_listeners_.push_back(std::move(listener));
}

void Monitor::tell(const QString& message, Alarm alarm) const {
    for (const auto& listener : message_listeners_) {
        listener(message, alarm);
    }
}

void Monitor::take_changes() {
    std::unique_lock lock{mutex_};
    const auto changes = std::exchange(changes_, {});
    lock.unlock();
    const bool now_connected = station_.connected();
    const bool connection_changed = std::exchange(connected_, now_connected) != now_connected;
    for (const auto& [name, entry] : changes) {
        entries_.insert_or_assign(name, entry);
    }
    for (Watcher& watcher : watchers_) {
        watcher.due = watcher.due || connection_changed ||
                      std::ranges::any_of(watcher.prefixes, [&](const std::string& prefix) {
                          const auto next = changes.lower_bound(prefix);
                          return next != changes.end() && next->first.starts_with(prefix);
                      });
    }
}

void Monitor::catch_up() {
    take_changes();
    for (Watcher& watcher : watchers_) {
        if (watcher.due && watcher.owner != nullptr &&
            (!watcher.owner->isWidgetType() || qobject_cast<QWidget*>(watcher.owner)->isVisible())) {
            watcher.due = false;
            watcher.changed();
        }
    }
    std::unique_lock lock{mutex_};
    const auto messages = std::exchange(messages_, {});
    lock.unlock();
    for (const Reading& message : messages) {
        if (const std::string text = to_text(message.value); !text.empty()) {
            tell(qt(text), message.alarm);
        }
    }
}

}  // namespace fccd::gui
