#pragma once

#include <deque>
#include <string>
#include <vector>

#include "daemon/station/station.h"

namespace fccd {

/// Builds a table of channels, block by block. It owns their names, so it must outlive their users.
class ChannelList {
public:
    using Type = Parameter::Type;
    using Role = Channel::Role;

    static constexpr std::string_view no_yes = "No|Yes";
    static constexpr std::string_view enable = "Disable|Enable";
    static constexpr std::string_view any_count = "0..2147483647";
    static constexpr std::string_view any_real = "-1e300..1e300";

    /// Starts the names of the channels that follow, as in "cam1:".
    std::string_view block;
    /// Whether the channels that follow power or configure the camera.
    bool hardware = false;
    std::vector<Channel> channels;

    /// The setting that a row of the parameter table names as its PV.
    void add_parameter(const Parameter& row);
    Channel& add(Role role, std::string_view name, Type type, std::string_view initial,
                 std::string_view range, std::string_view help, std::string_view unit = "");
    Channel& setting(std::string_view name, Type type, std::string_view initial, std::string_view range,
                     std::string_view help, std::string_view unit = "");
    void status(std::string_view name, Type type, std::string_view help, std::string_view unit = "");
    void constant(std::string_view name, std::string_view text);
    void state(std::string_view name, std::string_view choices, std::string_view help,
               std::size_t initial = 0);
    /// An action or a toggle, with its _RBV.
    void command(Role role, std::string_view name, std::string_view choices, std::string_view help,
                 std::string_view read_back_choices = "");
    /// An image or a curve of up to `capacity` values.
    void array(std::string_view name, std::size_t capacity, std::string_view help,
               std::string_view unit = "");

    /// A copy that lives as long as the list.
    std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

private:
    std::deque<std::string> texts_;
};

}  // namespace fccd
