#include "daemon/plugins/channels.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "daemon/station/channel_table.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

constexpr std::size_t most_shown_values = 65536;
/// As EPICS has it.
constexpr std::size_t most_choices = 16;

}  // namespace

std::string pv_word(std::string_view name) {
    std::string joined;
    for (const std::string_view word : split(name, "_")) {
        joined += static_cast<char>(std::toupper(word.front()));
        joined += word.substr(1);
    }
    return joined;
}

StationChannels::StationChannels(const features::Kinds& kinds, const NamedValues& settings) {
    channels.assign(channel_table().begin(), channel_table().end());
    std::string blocks;
    for (const features::Kind* kind : kinds) {
        add_kind(*kind, settings);
        blocks += std::format("{}{}", blocks.empty() ? "" : " ", block);
    }
    block = "";
    if (!kinds.empty()) {
        add(Role::status, plugin_blocks_channel, Type::path, keep(blocks), "", "The block of each plug-in.");
    }
    for (const Channel& channel : std::span{channels}.subspan(channel_table().size())) {
        if (std::ranges::count(channels, channel.name(), &Channel::name) > 1 ||
            std::ranges::contains(channels, channel.name(), &Channel::read_back)) {
            throw InputError{"a plug-in would have the PV {}, which is taken. Rename it there",
                             channel.name()};
        }
    }
    describe(channel_table().size());
}

void StationChannels::add_kind(const features::Kind& kind, const NamedValues& settings) {
    block = keep(pv_word(kind.plugin.name) + ":");
    setting("Enable", Type::choice, "Yes", no_yes, kind.plugin.help);
    for (std::size_t i = 0; Parameter row : kind.rows) {
        row.pv = keep(std::format("{}{}", block, pv_word(kind.plugin.settings[i++].name)));
        if (row.type == Type::flag) {
            row.type = Type::choice;
            row.range = "false|true";
        } else if (row.type == Type::choice && split(row.range, "|").size() > most_choices) {
            throw InputError{"{} has over {} choices, which a PV cannot hold", row.flag(), most_choices};
        }
        add_parameter(row);
    }
    // clang-format off
    setting("AutoSave", Type::choice, "Yes", no_yes, "Writes each acquisition's results under plugins/ in the data root.");
    state("State_RBV", "Idle|Running|Error", "Major alarm on Error. The acquisition goes on regardless.");
    status("Message_RBV", Type::path, "What went wrong.");
    status("FramesProcessed_RBV", Type::integer, "Frames of this acquisition that have a result.");
    status("FramesSkipped_RBV", Type::integer, "Frames that the plug-in had no time for. Minor alarm unless 0. They are stored all the same.");
    status("FrameNumber_RBV", Type::real, "The camera's number, unwrapped, of the frame whose results are shown.");
    status("FullFileName_RBV", Type::path, "The results of this acquisition, or of the last.");
    // clang-format on
    for (const plugin::Output& output : kind.outputs_of(*kind.make(settings))) {
        const std::string name = std::format("{}{}", plugin_output_block, pv_word(output.name));
        if (output.width == 1 && !output.ragged) {
            status(name, Type::real, keep(output.help));
        } else {
            array(name, most_shown_values, keep(output.help));
        }
    }
}

void StationChannels::describe(std::size_t first) {
    nlohmann::json rows = nlohmann::json::array();
    for (const Channel& channel : std::span{channels}.subspan(first)) {
        const Parameter& row = channel.row;
        rows.push_back(
            {channel.role, channel.name(), row.type, row.default_text, row.range, row.help, row.unit});
    }
    Channel& description = *std::ranges::find(channels, plugin_description_channel, &Channel::name);
    description.row.default_text = keep(rows.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    description.capacity = description.row.default_text.size() + 1;
}

StationChannels::StationChannels(std::string_view description) {
    channels.assign(channel_table().begin(), channel_table().end());
    try {
        for (const nlohmann::json& row : nlohmann::json::parse(description)) {
            const auto text = [&](std::size_t i) { return keep(row.at(i).get<std::string>()); };
            Channel& channel = add(row.at(0), text(1), row.at(2), text(3), text(4), text(5), text(6));
            channel.read_back = channel.writable() ? keep(std::format("{}_RBV", channel.name())) : "";
            channel.capacity = channel.role == Role::array ? most_shown_values : 0;
        }
    } catch (const nlohmann::json::exception&) {
        channels.resize(channel_table().size());
    }
}

}  // namespace fccd
