#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// All that a plug-in sees of fccd. It is installed as <fccd/plugin.h>, and needs C++20.
namespace fccd::plugin {

/// Goes up with every change to this file. A plug-in that was built with another number is refused.
inline constexpr int interface_version = 1;

/// The setting "level" of the plug-in "spots" is the flag --spots-level, the TOML key spots_level, the PV
/// Spots:Level and a control in the viewer.
struct Setting {
    enum class Type : std::uint8_t { flag, integer, real, text, choice };

    /// Lower-case letters, digits and underscores, as in all names here.
    std::string name;
    Type type;
    /// As the user would type it.
    std::string default_text;
    /// "LOW..HIGH" for a number, and "a|b" for a choice.
    std::string range;
    std::string unit;
    std::string help;
};

/// The values of a plug-in's settings, each within its range.
struct Options {
    std::map<std::string, std::variant<bool, std::int64_t, double, std::string>, std::less<>> values;

    [[nodiscard]] bool flag(std::string_view name) const { return get<bool>(name); }
    [[nodiscard]] std::int64_t integer(std::string_view name) const { return get<std::int64_t>(name); }
    [[nodiscard]] double real(std::string_view name) const { return get<double>(name); }
    /// Of a text or a choice.
    [[nodiscard]] const std::string& text(std::string_view name) const { return get<std::string>(name); }

private:
    template <typename T>
    [[nodiscard]] const T& get(std::string_view name) const {
        const auto found = values.find(name);
        if (found == values.end() || !std::holds_alternative<T>(found->second)) {
            throw std::logic_error{"it has no setting '" + std::string{name} + "' of the type that it reads"};
        }
        return std::get<T>(found->second);
    }
};

/// The form in which an algorithm gets its pixels.
enum class Pixels : std::uint8_t {
    /// As they are, with NaN for those that are unknown.
    values,
    /// 0 to 255. Deeper images are scaled through the user's window.
    bytes,
    /// Bytes for an 8-bit image, and values for any other.
    either,
};

/// A grey image, row by row. One of the two spans is filled.
struct Picture {
    std::size_t columns = 0;
    std::size_t rows = 0;
    std::span<const float> values{};
    std::span<const std::uint8_t> bytes{};
};

/// One thing that is measured of each image: a dataset in the file, and a PV.
struct Output {
    enum class Type : std::uint8_t { f64, f32, i64, u32 };
    /// How `fccd features search` and `cluster` compare two images by it.
    enum class Likeness : std::uint8_t { none, vector, histogram };

    std::string name;
    std::string help{};
    /// Numbers in each row.
    std::size_t width = 1;
    /// Whether an image gives any number of rows, and not exactly one.
    bool ragged = false;
    Type stored_as = Type::f64;
    Likeness likeness = Likeness::none;
};

/// One list for each output, in their order. They start empty.
using Results = std::span<std::vector<double>>;

/// Each rank has its own, and calls it from one thread at a time. It sees an arbitrary subset of the images,
/// so a result must depend on its image alone. To refuse a setting or to fail, throw.
class Algorithm {
public:
    virtual ~Algorithm() = default;

    [[nodiscard]] virtual std::vector<Output> outputs() const = 0;
    virtual void process(const Picture& picture, Results results) = 0;

    /// For an algorithm that gains from seeing up to this many images at once, as on a GPU.
    [[nodiscard]] virtual std::size_t batch_size() const { return 1; }
    virtual void process_batch(std::span<const Picture> pictures, std::span<const Results> results) {
        for (std::size_t i = 0; i < pictures.size(); ++i) {
            process(pictures[i], results[i]);
        }
    }
};

struct Plugin {
    std::string name;
    std::string help;
    Pixels takes = Pixels::values;
    std::vector<Setting> settings{};
    std::unique_ptr<Algorithm> (*make)(const Options& options) = nullptr;
    /// Optional, for --device gpu and both. `rank` is there to spread the ranks over a host's devices.
    std::unique_ptr<Algorithm> (*make_for_gpu)(const Options& options, int rank) = nullptr;
};

/// For `Plugin::make`, where T is constructed from the options.
template <typename T>
std::unique_ptr<Algorithm> make(const Options& options) {
    return std::make_unique<T>(options);
}

}  // namespace fccd::plugin

/// Once in a plug-in's file, outside any namespace. The arguments initialise a `Plugin`.
#define FCCD_PLUGIN(...)                                                                    \
    extern "C" [[gnu::visibility("default")]] int fccd_plugin_interface() {                 \
        return ::fccd::plugin::interface_version;                                           \
    }                                                                                       \
    extern "C" [[gnu::visibility("default")]] const ::fccd::plugin::Plugin* fccd_plugin() { \
        static const ::fccd::plugin::Plugin described{__VA_ARGS__};                         \
        return &described;                                                                  \
    }
