#pragma once

#include <memory>
#include <string>

#include "daemon/station/station.h"

namespace fccd {

/// The station of a daemon in another process, reached over Channel Access. It finds the daemon again
/// whenever that restarts. Images and arrays are fetched only while they are asked for, and one at a time, so
/// a slow link gets fewer of them and never a backlog.
class RemoteStation : public Station {
public:
    explicit RemoteStation(const std::string& prefix);
    ~RemoteStation() override;
    RemoteStation(const RemoteStation&) = delete;
    RemoteStation& operator=(const RemoteStation&) = delete;

    [[nodiscard]] std::span<const Channel> channels() const override;
    [[nodiscard]] Reading read(std::string_view name) const override;
    /// What only the daemon can refuse comes back later, as its status message.
    void write(std::string_view name, std::string_view text) override;
    [[nodiscard]] bool connected() const override;
    [[nodiscard]] bool may_write(std::string_view name) const override;
    [[nodiscard]] Subscription listen(Listener listener) override;
    [[nodiscard]] std::shared_ptr<const Image> array(std::string_view name) const override;
    /// Of "View1:" only.
    [[nodiscard]] std::shared_ptr<const Snapshot> snapshot(std::string_view block) const override;

private:
    class Client;

    std::unique_ptr<Client> client_;
};

}  // namespace fccd
