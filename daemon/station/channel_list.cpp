#include "daemon/station/channel_list.h"

#include <format>

#include "processing/core/text.h"

namespace fccd {

void ChannelList::add_parameter(const Parameter& row) {
    channels.push_back(
        {row, Role::setting, keep(std::format("{}_RBV", row.pv)), true, row.applies_to("camera")});
}

Channel& ChannelList::add(Role role, std::string_view name, Type type, std::string_view initial,
                          std::string_view range, std::string_view help, std::string_view unit) {
    const std::string_view pv = keep(std::format("{}{}", block, name));
    return channels.emplace_back(Parameter{pv, "", type, initial, range, unit, help, pv}, role, "", false,
                                 hardware);
}

Channel& ChannelList::setting(std::string_view name, Type type, std::string_view initial,
                              std::string_view range, std::string_view help, std::string_view unit) {
    Channel& channel = add(Role::setting, name, type, initial, range, help, unit);
    channel.read_back = keep(std::format("{}_RBV", channel.name()));
    channel.saved = !hardware;
    return channel;
}

void ChannelList::status(std::string_view name, Type type, std::string_view help, std::string_view unit) {
    const bool number = type == Type::integer || type == Type::real;
    add(Role::status, name, type, number ? "0" : "", type == Type::real ? any_real : any_count, help, unit);
}

void ChannelList::constant(std::string_view name, std::string_view text) {
    add(Role::status, name, Type::text, text, "", "");
}

void ChannelList::state(std::string_view name, std::string_view choices, std::string_view help,
                        std::size_t initial) {
    add(Role::status, name, Type::choice, split(choices, "|").at(initial), choices, help);
}

void ChannelList::command(Role role, std::string_view name, std::string_view choices, std::string_view help,
                          std::string_view read_back_choices) {
    add(role, name, Type::choice, split(choices, "|").front(), choices, help);
    state(std::format("{}_RBV", name), read_back_choices.empty() ? choices : read_back_choices, "");
}

void ChannelList::array(std::string_view name, std::size_t capacity, std::string_view help,
                        std::string_view unit) {
    add(Role::array, name, Type::integer, "0", any_count, help, unit).capacity = capacity;
}

}  // namespace fccd
