#include "daemon/station/saved_settings.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "processing/core/buffer.h"
#include "processing/core/error.h"
#include "processing/core/log.h"
#include "processing/core/text.h"
#include "processing/fastccd/geometry.h"
#include "processing/io/output_file.h"

namespace fccd {
namespace {

std::string file_name_for(std::string prefix) {
    std::ranges::replace(prefix, ':', '_');
    return std::format(".fccd-{}settings.json", prefix);
}

}  // namespace

SavedSettings::SavedSettings(Board& board, const DataRoot& root, const Settings& settings)
    : board_{board}, path_{root.path() / file_name_for(settings.text("prefix"))} {
    if (std::filesystem::exists(path_)) {
        restore();
    }
    if (settings.given("geometry")) {
        const Geometry geometry = Geometry::parse(settings.text("geometry"));
        board.write("cam1:SizeY", std::to_string(geometry.rows()));
        board.write("cam1:OverscanCols",
                    std::to_string(geometry.channel_width() - Geometry::min_channel_width));
    }
    for (const Channel& channel : board.channels()) {
        if (settings.given(channel.row.name)) {
            const std::string text = to_text(settings.values().find(channel.row.name)->second);
            const bool is_file = channel.row.type == Parameter::Type::path && !text.empty();
            board.write(channel.name(), is_file ? std::filesystem::absolute(text).string() : text);
        }
    }
    saved_revision_ = board.revision();
}

void SavedSettings::restore() {
    const auto saved = nlohmann::json::parse(read_file(path_, mebibyte), nullptr, /*allow_exceptions=*/false);
    if (!saved.is_object()) {
        throw InputError{
            "the saved settings in {} are damaged. Mend the file, or remove it to start from the defaults",
            path_.string()};
    }
    for (const Channel& channel : board_.channels()) {
        const auto value = saved.find(channel.name());
        try {
            if (channel.saved && value != saved.end() && value->is_string()) {
                board_.write(channel.name(), value->get<std::string>());
            }
        } catch (const InputError&) {
            log::warning("the saved value of {} was not restored", channel.name());
        }
    }
}

void SavedSettings::save_if_changed() {
    if (const std::uint64_t revision = board_.revision();
        std::exchange(saved_revision_, revision) == revision) {
        return;
    }
    nlohmann::json saved{{"format_version", 1}};
    for (const Channel& channel : board_.channels()) {
        if (channel.saved) {
            saved[channel.name()] = to_text(board_.read(channel.name()).value);
        }
    }
    OutputFile output{path_, /*overwrite=*/true};
    if (!(std::ofstream{output.working_path()}
          << saved.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n'
          << std::flush)) {
        throw Error{"cannot save the settings in {}: {}", path_.string(), errno_text()};
    }
    output.finish();
}

}  // namespace fccd
