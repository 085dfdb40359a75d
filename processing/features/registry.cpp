#include "processing/features/registry.h"

#include <algorithm>
#include <deque>

#include "processing/core/module.h"
#include "processing/core/parameter_parts.h"
#include "processing/core/text.h"
#include "processing/features/built_in.h"

namespace fccd::features {
namespace {

namespace fs = std::filesystem;
using plugin::Plugin;

constexpr std::size_t widest_output = 65536;

struct Registered {
    Kind kind;
    /// Null for a kind that is built in.
    const Plugin* origin = nullptr;
    std::deque<std::string> row_names{};
};

void require_name(std::string_view plugin, std::string_view name) {
    const auto allowed = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; };
    if (name.empty() || name.front() < 'a' || !std::ranges::all_of(name, allowed)) {
        throw InputError{"the plug-in {} uses the name '{}'. Use a-z, and after the first also 0-9 and _",
                         plugin, name};
    }
}

Parameter row_for(const plugin::Setting& setting, std::string_view name) {
    using enum Parameter::Type;
    const Parameter row{name,
                        "features. serve",
                        std::array{flag, integer, real, text, choice}.at(std::to_underlying(setting.type)),
                        setting.default_text,
                        setting.range,
                        setting.unit,
                        setting.help};
    std::ignore = parse_value(row, std::format("the default of {}", row.flag()), row.default_text);
    return row;
}

void add(std::deque<Registered>& all, const Plugin& described, const Plugin* origin) {
    require_name(described.name, described.name);
    if (std::ranges::contains(split("complete entry files frame images shape skipped unknown window", " "),
                              described.name)) {
        throw InputError{"a plug-in is called {}, which has another meaning in a feature file. Rename it",
                         described.name};
    }
    Registered& entry = all.emplace_back(Kind{described, {}}, origin);
    try {
        for (const plugin::Setting& setting : entry.kind.plugin.settings) {
            require_name(described.name, setting.name);
            entry.kind.rows.push_back(
                row_for(setting, entry.row_names.emplace_back(described.name + "_" + setting.name)));
        }
        add_parameters(entry.kind.rows);
    } catch (const InputError&) {
        all.pop_back();
        throw;
    }
}

std::deque<Registered>& registered() {
    // Never destroyed, as a slow plug-in may still be at work when the daemon exits.
    static auto& all = *new std::deque<Registered>;
    if (all.empty()) {
        add(all, lbp_plugin(), nullptr);
#ifdef FCCD_SURF
        add(all, surf_plugin(), nullptr);
#endif
    }
    return all;
}

Registered* find(std::string_view name) {
    const auto found =
        std::ranges::find_if(registered(), [&](auto& e) { return e.kind.plugin.name == name; });
    return found == registered().end() ? nullptr : &*found;
}

fs::path file_of(std::string_view name) {
    if (name.contains('/') || name.ends_with(".so")) {
        return fs::absolute(name);
    }
    const char* const listed = std::getenv("FCCD_PLUGIN_PATH");  // NOLINT(concurrency-mt-unsafe): never set
    const std::string folders =
        std::format("{}:{}", listed != nullptr ? listed : "", (library_folder() / "fccd/plugins").string());
    for (const std::string_view folder : split(folders, ":")) {
        if (const fs::path file = fs::absolute(folder) / std::format("{}.so", name); fs::exists(file)) {
            return file;
        }
    }
    throw InputError{
        "'{0}' is not built in, and there is no plug-in {0}.so in {1}. Give the path of its file, or add its "
        "folder to FCCD_PLUGIN_PATH",
        name, std::string_view{folders}.substr(folders.starts_with(':') ? 1 : 0)};
}

const Plugin& open_plugin(const fs::path& file) {
    int version = 0;
    const Plugin* described = nullptr;
    try {
        const Module module{file};
        auto* const interface = module.find<int()>("fccd_plugin_interface");
        auto* const describe = module.find<const Plugin*()>("fccd_plugin");
        version = interface != nullptr ? interface() : 0;
        described = version == plugin::interface_version && describe != nullptr ? describe() : nullptr;
    } catch (...) {
        throw InputError{"the plug-in {}", what_was_thrown()};
    }
    if (version != 0 && version != plugin::interface_version) {
        throw InputError{"the plug-in {} is of interface version {}, and this fccd has {}. Build it again",
                         file.string(), version, plugin::interface_version};
    }
    if (described == nullptr || described->make == nullptr) {
        throw InputError{"{} is not a plug-in: it needs FCCD_PLUGIN, with a .make", file.string()};
    }
    return *described;
}

const Kind& load(std::string_view name) {
    if (const Registered* known = find(lower_case(name))) {
        return known->kind;
    }
    const fs::path file = file_of(name);
    const Plugin& described = open_plugin(file);
    if (const Registered* known = find(described.name); known == nullptr) {
        add(registered(), described, &described);
    } else if (known->origin != &described) {
        throw InputError{"the plug-in {} is called {}, as is another. Rename it", file.string(),
                         described.name};
    }
    return find(described.name)->kind;
}

}  // namespace

plugin::Options Kind::options(const NamedValues& values) const {
    plugin::Options options;
    for (std::size_t i = 0; const Parameter& row : rows) {
        const auto given = values.find(row.name);
        options.values[plugin.settings[i++].name] =
            parse_value(row, row.flag(), given != values.end() ? to_text(given->second) : row.default_text);
    }
    return options;
}

std::unique_ptr<plugin::Algorithm> Kind::make(const NamedValues& values, std::optional<int> gpu_rank) const {
    if (gpu_rank && plugin.make_for_gpu == nullptr) {
        throw InputError{"{} has no GPU back end. Use --device cpu", plugin.name};
    }
    try {
        auto made = gpu_rank ? plugin.make_for_gpu(options(values), *gpu_rank) : plugin.make(options(values));
        if (!made) {
            throw Error{"it made no algorithm"};
        }
        return made;
    } catch (...) {
        throw InputError{"{} cannot start: {}", plugin.name, what_was_thrown()};
    }
}

std::vector<plugin::Output> Kind::outputs_of(const plugin::Algorithm& algorithm) const {
    std::vector<plugin::Output> outputs;
    try {
        outputs = algorithm.outputs();
    } catch (...) {
        throw InputError{"{} cannot name its outputs: {}", plugin.name, what_was_thrown()};
    }
    for (const plugin::Output& output : outputs) {
        require_name(plugin.name, output.name);
        if (output.width == 0 || output.width > widest_output || output.name.ends_with("_ptr") ||
            std::ranges::count(outputs, output.name, &plugin::Output::name) > 1) {
            throw InputError{
                "the output {} of {} needs a width from 1 to {}, and a name of its own that does not end in "
                "_ptr",
                output.name, plugin.name, widest_output};
        }
    }
    return outputs;
}

void Kind::check(std::span<const plugin::Output> outputs, plugin::Results results) const {
    for (std::size_t i = 0; const plugin::Output& output : outputs) {
        const std::size_t count = results[i++].size();
        if (output.ragged ? count % output.width != 0 : count != output.width) {
            throw Error{"it gave {} values for {}/{}, whose width is {}", count, plugin.name, output.name,
                        output.width};
        }
    }
}

Kinds load_kinds(std::string_view names) {
    Kinds kinds;
    for (const std::string_view name : split(names, ",")) {
        if (const Kind* kind = &load(trim(name)); !std::ranges::contains(kinds, kind)) {
            kinds.push_back(kind);
        }
    }
    return kinds;
}

void register_built_in_kinds() {
    std::ignore = registered();
}

std::string what_was_thrown() {
    try {
        throw;
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "it threw something that is no std::exception";
    }
}

}  // namespace fccd::features
