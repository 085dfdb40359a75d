#include "tools/summary.h"

#include <nlohmann/json.hpp>
#include <print>

#include "processing/core/log.h"

namespace fccd {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
Json to_json(const T& value) {
    return value;
}

Json to_json(const NamedValues& values) {
    Json object = Json::object();
    for (const auto& [name, value] : values) {
        object[name] = std::visit([](const auto& held) { return Json(held); }, value);
    }
    return object;
}

std::string as_text(const Json& value) {
    if (value.is_number_float()) {
        return std::format("{:.6g}", value.get<double>());
    }
    return value.is_string() ? value.get<std::string>() : value.dump();
}

void print_row(const std::string& name, const Json& value) {
    constexpr int name_width = 26;
    if (value.is_object()) {
        std::println("{}", name);
    }
    for (const auto& [key, each] : value.items()) {
        if (const std::string text = as_text(each); !text.empty()) {
            std::println("{:{}} {}", value.is_object() ? "  " + key : name, name_width, text);
        }
    }
}

}  // namespace

void Summary::add(std::string name, Entry value) {
    rows_.push_back({std::move(name), std::move(value)});
}

void Summary::add(const Counters& counters) {
    constexpr std::size_t frame_totals = 4;
    for (std::size_t i = 0; const CounterInfo& counter : counter_table()) {
        const std::uint64_t count = counters.*counter.member;
        rows_.push_back({std::string{counter.name}, count, ++i > frame_totals && count == 0});
    }
}

void Summary::fail(ExitStatus failure, const std::string& message) {
    status = failure;
    log::info("error: {}", message);
    rows_.push_back({"error", message, true});
}

void Summary::print(bool as_json) const {
    Json object;
    for (const Row& row : rows_) {
        object[row.name] = std::visit([](const auto& held) { return to_json(held); }, row.value);
        if (!as_json && !row.only_in_json) {
            print_row(row.name, object[row.name]);
        }
    }
    if (as_json && !rows_.empty()) {
        std::println("{}", object.dump(-1, ' ', false, Json::error_handler_t::replace));
    }
    std::fflush(stdout);
}

}  // namespace fccd
