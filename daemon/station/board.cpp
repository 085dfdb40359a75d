#include "daemon/station/board.h"

#include <utility>

#include "processing/core/error.h"
#include "processing/core/log.h"

namespace fccd {

Board::Board(std::span<const Channel> channels) : channels_{channels} {
    for (const Channel& channel : channels) {
        entries_.emplace(
            channel.name(),
            Entry{&channel, {parse_value(channel.row, channel.name(), channel.row.default_text)}});
    }
}

const Board::Entry& Board::entry(std::string_view name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
        throw InputError{"there is no PV called {}", name};
    }
    return found->second;
}

Board::Entry& Board::entry(std::string_view name) {
    return const_cast<Entry&>(std::as_const(*this).entry(name));
}

Reading Board::read(std::string_view name) const {
    const std::scoped_lock lock{mutex_};
    return entry(name).reading;
}

void Board::write(std::string_view name, std::string_view text) {
    constexpr std::size_t longest_text = 254;  // leaves room for the slash that a folder gets
    const std::scoped_lock lock{write_mutex_};
    try {
        const Entry& target = entry(name);
        if (closed_ || !target.channel->writable()) {
            throw InputError{"{} cannot be written{}", name, closed_ ? ", as the daemon is stopping" : ""};
        }
        if (text.size() > longest_text) {
            throw InputError{"{} takes at most {} characters", name, longest_text};
        }
        Value value = parse_value(target.channel->row, name, text);
        if (target.handler) {
            target.handler(value);
        }
        if (target.channel->role == Channel::Role::setting) {
            set(name, std::move(value));
            for (const auto& update : updates_) {
                update();
            }
        }
    } catch (const std::exception& error) {
        announce(error.what(), Alarm::minor);
        throw InputError{"{}", error.what()};
    }
}

Station::Subscription Board::listen(Listener listener) {
    const std::scoped_lock lock{mutex_};
    for (const auto& [name, each] : entries_) {
        listener(*each.channel, each.reading);
    }
    return {nullptr, [this, place = listeners_.insert(listeners_.end(), std::move(listener))](void*) {
                const std::scoped_lock ending{mutex_};
                listeners_.erase(place);
            }};
}

std::shared_ptr<const Image> Board::array(std::string_view name) const {
    const std::scoped_lock lock{mutex_};
    const std::shared_ptr<const Image>& held = entry(name).array;
    return held ? held : std::make_shared<const Image>();
}

void Board::set_array(std::string_view name, Image image) {
    const std::scoped_lock lock{mutex_};
    Entry& target = entry(name);
    if (image.values.size() > target.channel->capacity) {
        throw std::length_error{std::format("{} holds at most {} values", name, target.channel->capacity)};
    }
    target.array = std::make_shared<const Image>(std::move(image));
    add_count(name, 1);
}

std::shared_ptr<const Snapshot> Board::snapshot(std::string_view block) const {
    const std::scoped_lock lock{mutex_};
    const auto found = snapshots_.find(block);
    return found == snapshots_.end() ? nullptr : found->second;
}

void Board::on_write(std::string_view name, Handler handler) {
    entry(name).handler = std::move(handler);
}

void Board::on_command(std::string_view name, std::function<void(bool)> handler) {
    on_write(name, [channel = entry(name).channel, handler = std::move(handler)](const Value& value) {
        handler(channel->index_of(value) != 0);
    });
}

void Board::after_each_write(std::function<void()> update) {
    updates_.emplace_back(std::move(update))();
}

void Board::close() {
    const std::scoped_lock lock{write_mutex_};
    closed_ = true;
}

void Board::set(std::string_view name, Value value, Alarm alarm) {
    const std::scoped_lock lock{mutex_};
    Entry& target = entry(name);
    Reading reading{std::move(value), alarm};
    if (reading.value.index() != target.reading.value.index()) {
        throw std::logic_error{std::format("{} was given a value of the wrong type", name)};
    }
    if (reading == target.reading) {
        return;
    }
    target.reading = std::move(reading);
    revision_ += target.channel->saved ? 1 : 0;
    for (const Listener& listener : listeners_) {
        listener(*target.channel, target.reading);
    }
}

void Board::set_count(std::string_view name, std::uint64_t count) {
    set(name, static_cast<std::int64_t>(count & INT32_MAX));
}

void Board::add_count(std::string_view name, std::uint64_t count) {
    const std::scoped_lock lock{mutex_};
    set_count(name, this->count(name) + count);
}

void Board::set_on(std::string_view name, bool on, Alarm alarm) {
    set(name, entry(name).channel->choice(on ? 1 : 0), alarm);
}

void Board::set_command(std::string_view name, bool on) {
    const std::scoped_lock lock{mutex_};
    set_on(std::format("{}_RBV", name), on);
    set_on(name, on);
}

void Board::set_snapshot(std::string_view block, std::shared_ptr<const Snapshot> snapshot) {
    const std::scoped_lock lock{mutex_};
    snapshots_[std::string{block}] = std::move(snapshot);
}

void Board::announce(const std::string& text, Alarm alarm) {
    if (alarm != Alarm::none) {
        log::info("{}: {}", alarm == Alarm::minor ? "warning" : "error", text);
    }
    set("cam1:StatusMessage_RBV", text, alarm);
}

std::size_t Board::index(std::string_view name) const {
    return entry(name).channel->index_of(read(name).value);
}

}  // namespace fccd
