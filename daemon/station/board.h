#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "daemon/station/station.h"

namespace fccd {

/// The station's values, with the side that the daemon's parts use. Thread-safe.
class Board : public Station {
public:
    /// Sees a client's value before it is taken, and may change it or throw InputError. For an action or a
    /// toggle, it is all that happens.
    using Handler = std::function<void(Value&)>;

    /// `channels` must outlive the board.
    explicit Board(std::span<const Channel> channels);

    [[nodiscard]] std::span<const Channel> channels() const override { return channels_; }
    [[nodiscard]] Reading read(std::string_view name) const override;
    void write(std::string_view name, std::string_view text) override;
    [[nodiscard]] Subscription listen(Listener listener) override;
    [[nodiscard]] std::shared_ptr<const Image> array(std::string_view name) const override;
    [[nodiscard]] std::shared_ptr<const Snapshot> snapshot(std::string_view block) const override;

    // Before any client can write.
    void on_write(std::string_view name, Handler handler);
    /// For an action or a toggle: `handler` learns whether the second choice was written.
    void on_command(std::string_view name, std::function<void(bool)> handler);
    /// For values that follow from settings. Also called at once.
    void after_each_write(std::function<void()> update);
    /// From now on every write is refused.
    void close();

    void set(std::string_view name, Value value, Alarm alarm = Alarm::none);
    /// Wraps at 2^31, as clients hold it in 32 bits.
    void set_count(std::string_view name, std::uint64_t count);
    void add_count(std::string_view name, std::uint64_t count);
    void set_on(std::string_view name, bool on, Alarm alarm = Alarm::none);
    /// Sets an action or a toggle, and its _RBV, in one step.
    void set_command(std::string_view name, bool on);
    /// Throws std::length_error past the channel's capacity.
    void set_array(std::string_view name, Image image);
    void set_snapshot(std::string_view block, std::shared_ptr<const Snapshot> snapshot);
    /// Shows the text as the status message, and logs it if there is an alarm.
    void announce(const std::string& text, Alarm alarm = Alarm::none);

    [[nodiscard]] std::int64_t integer(std::string_view name) const {
        return std::get<std::int64_t>(read(name).value);
    }
    [[nodiscard]] std::uint64_t count(std::string_view name) const {
        return static_cast<std::uint64_t>(integer(name));
    }
    [[nodiscard]] double real(std::string_view name) const { return std::get<double>(read(name).value); }
    [[nodiscard]] std::string text(std::string_view name) const {
        return std::get<std::string>(read(name).value);
    }
    [[nodiscard]] std::size_t index(std::string_view name) const;
    [[nodiscard]] bool on(std::string_view name) const { return index(name) != 0; }

    /// Goes up whenever a setting that is saved changes.
    [[nodiscard]] std::uint64_t revision() const { return revision_; }

private:
    struct Entry {
        const Channel* channel;
        Reading reading;
        Handler handler{};
        std::shared_ptr<const Image> array{};
    };

    [[nodiscard]] const Entry& entry(std::string_view name) const;
    [[nodiscard]] Entry& entry(std::string_view name);

    std::span<const Channel> channels_;

    /// Clients write one at a time, so a handler sees no other setting change under it.
    std::mutex write_mutex_;
    bool closed_ = false;
    std::vector<std::function<void()>> updates_;

    mutable std::recursive_mutex mutex_;
    std::map<std::string_view, Entry> entries_;
    std::map<std::string, std::shared_ptr<const Snapshot>, std::less<>> snapshots_;
    std::list<Listener> listeners_;
    std::atomic<std::uint64_t> revision_ = 0;
};

}  // namespace fccd
