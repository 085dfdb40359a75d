#include "daemon/station/data_root.h"

#include <algorithm>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {
namespace fs = std::filesystem;
namespace {

/// `form` is what stands between % and d, as in "6.6" or "04".
std::optional<std::string> format_number(std::string_view form, std::uint64_t number) {
    constexpr std::size_t widest = 20;
    const std::size_t dot = form.find('.');
    const auto size_of = [](std::string_view digits) {
        return digits.empty() ? 0 : parse_number<std::size_t>(digits).value_or(SIZE_MAX);
    };
    const std::size_t width = size_of(form.substr(0, dot));
    const std::size_t padded = form.starts_with('0') ? width : 0;
    const std::size_t digits = dot == std::string_view::npos ? padded : size_of(form.substr(dot + 1));
    if (std::max(width, digits) > widest) {
        return std::nullopt;
    }
    return std::format("{:>{}}", std::format("{:0{}}", number, std::max<std::size_t>(digits, 1)),
                       std::max<std::size_t>(width, 1));
}

}  // namespace

DataRoot::DataRoot(const fs::path& folder) {
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
        throw InputError{"the data root {} is not a folder. Mount or create it first", folder.string()};
    }
    path_ = fs::canonical(folder);
}

fs::path DataRoot::resolve(const fs::path& name) const {
    // Step by step, because a ".." after a folder that does not exist could otherwise hide a link.
    fs::path resolved = name.is_absolute() ? "/" : path_;
    std::error_code error;
    for (const fs::path& step : name.relative_path()) {
        if (std::error_code ignored; fs::is_symlink(resolved / step, ignored)) {
            resolved = fs::canonical(resolved / step, error);
        } else if (step == "..") {
            resolved = resolved.parent_path();
        } else if (!step.empty() && step != ".") {
            resolved /= step;
        }
        if (error) {
            break;
        }
    }
    if (error || std::ranges::mismatch(path_, resolved).in1 != path_.end()) {
        throw InputError{"{} is outside the data root {}", name.string(), path_.string()};
    }
    return resolved;
}

fs::path DataRoot::make_folder(const fs::path& name) const {
    fs::path folder = resolve(name);
    std::error_code error;
    if (!fs::is_directory(path_, error)) {
        throw Error{"the data root {} has gone. Mount it again", path_.string()};
    }
    if (fs::create_directories(folder, error); error) {
        throw InputError{"cannot create the folder {}: {}", folder.string(), error.message()};
    }
    return folder;
}

std::string expand_template(std::string_view pattern, std::string_view folder, std::string_view name,
                            std::uint64_t number) {
    const auto refusal = [&] {
        return InputError{
            "a file template has two %s and then at most one %d, as in %s%s_%6.6d.h5; '{}' does not",
            pattern};
    };
    std::string result;
    std::size_t filled = 0;
    std::string_view rest = pattern;
    for (std::size_t at = rest.find('%'); at != std::string_view::npos; at = rest.find('%'), ++filled) {
        const std::size_t end = rest.find_first_not_of("0123456789.", at + 1);
        const char kind = end == std::string_view::npos ? '\0' : rest[end];
        const std::string_view form = rest.substr(at + 1, end - at - 1);
        const auto digits = format_number(form, number);
        result += rest.substr(0, at);
        if (filled < 2 && kind == 's' && form.empty()) {
            result += filled == 0 ? folder : name;
        } else if (filled == 2 && (kind == 'd' || kind == 'i' || kind == 'u') && digits) {
            result += *digits;
        } else {
            throw refusal();
        }
        rest = rest.substr(end + 1);
    }
    if (filled < 2) {
        throw refusal();
    }
    return result.append(rest);
}

}  // namespace fccd
