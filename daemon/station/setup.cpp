#include "daemon/station/setup.h"

#include <cmath>

#include "processing/core/text.h"
#include "processing/fastccd/dark_file.h"

namespace fccd {

Setup::Setup(Board& board, const DataRoot& root) : board_{board} {
    board.on_write("cam1:SizeY", [](const Value& rows) {
        if (std::get<std::int64_t>(rows) % 2 != 0) {
            throw InputError{"cam1:SizeY must be even, not {}", to_text(rows)};
        }
    });
    board.on_write("cam1:ExtraBytes", [](const Value& bytes) {
        if (std::get<std::int64_t>(bytes) % 2 != 0) {
            throw InputError{"cam1:ExtraBytes must be even, not {}", to_text(bytes)};
        }
    });
    board.on_write("cam1:SizeX",
                   [this](Value& columns) { columns = static_cast<std::int64_t>(geometry().columns()); });
    board.on_write("Dark1:FilePath", [this, &root](const Value& path) {
        const auto& name = std::get<std::string>(path);
        dark_ = name.empty() ? nullptr : std::make_shared<const Dark>(load_dark(root.resolve(name)));
    });
    board.after_each_write([this] {
        show_geometry();
        show_dark();
    });
}

Geometry Setup::geometry() const {
    return {Geometry::channels_per_half * (Geometry::min_channel_width + board_.count("cam1:OverscanCols")),
            board_.count("cam1:SizeY")};
}

Recipe Setup::next_recipe() const {
    const Geometry shape = geometry();
    std::shared_ptr<const Dark> dark = dark_;
    if (dark && dark->geometry != shape) {
        dark = nullptr;
    }
    const ReductionOptions reduction{
        .sigma = board_.real("Sparse1:Sigma"),
        .multipliers{1, static_cast<std::int32_t>(board_.integer("Dark1:MultiplierX4")),
                     static_cast<std::int32_t>(board_.integer("Dark1:MultiplierX8"))},
        .snapshot_every = board_.count("Sparse1:SnapshotEvery")};
    const bool counts_photons = board_.on("Xpcs1:Enable") && board_.on("Xpcs1:Photons");
    return {shape, reduction, dark, dark && (board_.on("HDF1:Storage") || counts_photons)};
}

NamedValues Setup::next_parameters() const {
    NamedValues values{{"command", "serve"}, {"geometry", geometry().text()}};
    for (const Channel& channel : board_.channels()) {
        const bool from_table = channel.row.name != channel.name();
        if (channel.role == Channel::Role::setting && (from_table || channel.name().starts_with("cam1:"))) {
            values[std::string{channel.row.name}] = board_.read(channel.name()).value;
        }
    }
    return values;
}

Recipe Setup::recipe() const {
    const std::scoped_lock lock{mutex_};
    return frozen_ ? frozen_->recipe : next_recipe();
}

NamedValues Setup::parameters() const {
    const std::scoped_lock lock{mutex_};
    return frozen_ ? frozen_->parameters : next_parameters();
}

void Setup::freeze() {
    const std::scoped_lock lock{mutex_};
    frozen_ = {next_recipe(), next_parameters()};
}

void Setup::thaw() {
    const std::scoped_lock lock{mutex_};
    frozen_.reset();
}

void Setup::use_dark(Dark dark, const std::filesystem::path& path) {
    dark_ = std::make_shared<const Dark>(std::move(dark));
    board_.set("Dark1:FilePath", path.string());
    show_dark();
}

void Setup::show_dark() {
    const std::shared_ptr<const Dark> dark = next_recipe().dark;
    const double hours =
        dark && dark->timestamp > 0 ? std::round((seconds_now() - dark->timestamp) / 36) / 100 : 0;
    board_.set_on("Dark1:Valid_RBV", dark != nullptr, dark ? Alarm::none : Alarm::minor);
    board_.set("Dark1:Age_RBV", hours, hours > board_.real("Dark1:MaxAge") ? Alarm::minor : Alarm::none);
}

void Setup::show_geometry() {
    const Geometry shape = geometry();
    for (const char* name : {"cam1:SizeX", "cam1:ArraySizeX_RBV", "cam1:MaxSizeX_RBV", "HDF1:ArraySize0_RBV",
                             "Sparse1:ArraySize0_RBV"}) {
        board_.set_count(name, shape.columns());
    }
    for (const char* name :
         {"cam1:ArraySizeY_RBV", "cam1:MaxSizeY_RBV", "HDF1:ArraySize1_RBV", "Sparse1:ArraySize1_RBV"}) {
        board_.set_count(name, shape.rows());
    }
}

}  // namespace fccd
