#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "processing/core/settings.h"
#include "processing/fastccd/counters.h"

namespace fccd {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, frames_lost = 3 };

/// What a command prints on standard output when it ends.
class Summary {
public:
    using Entry =
        std::variant<bool, std::uint64_t, double, std::string, std::vector<std::string>, NamedValues>;
    /// Calls its argument with the JSON text of each item.
    using List = std::function<void(const std::function<void(std::string_view)>&)>;

    ExitStatus status = ExitStatus::done;

    void add(std::string name, Entry value);
    /// As text, those that are zero are left out, except for the frame totals.
    void add(const Counters& counters);
    /// A list that is only in the JSON. It is made as it is printed, so it may be longer than memory.
    void add_list(std::string name, List list);
    /// Prints the error on standard error now, and keeps it for the JSON.
    void fail(ExitStatus failure, const std::string& message);

    /// Prints nothing if nothing was added.
    void print(bool as_json) const;
    /// Hands `write` the JSON text, in parts.
    void write_json(const std::function<void(std::string_view)>& write) const;

private:
    struct Row {
        std::string name;
        Entry value;
        bool only_in_json = false;
    };

    std::vector<Row> rows_;
    std::vector<std::pair<std::string, List>> lists_;
};

/// As a string of JSON, with its quotes.
[[nodiscard]] std::string json_string(std::string_view text);

}  // namespace fccd
