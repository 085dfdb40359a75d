#include "tools/summary.h"

#include <nlohmann/json.hpp>
#include <print>
#include <utility>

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

std::string compact(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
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

std::string json_string(std::string_view text) {
    return compact(text);
}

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

void Summary::add_list(std::string name, List list) {
    lists_.emplace_back(std::move(name), std::move(list));
}

void Summary::fail(ExitStatus failure, const std::string& message) {
    status = failure;
    log::info("error: {}", message);
    rows_.push_back({"error", message, true});
}

void Summary::print(bool as_json) const {
    for (const Row& row : rows_) {
        if (!as_json && !row.only_in_json) {
            print_row(row.name, std::visit([](const auto& held) { return to_json(held); }, row.value));
        }
    }
    if (as_json && !rows_.empty()) {
        write_json([](std::string_view part) { std::print("{}", part); });
        std::println("");
    }
    std::fflush(stdout);
}

void Summary::write_json(const std::function<void(std::string_view)>& write) const {
    Json object = Json::object();
    for (const Row& row : rows_) {
        object[row.name] = std::visit([](const auto& held) { return to_json(held); }, row.value);
    }
    const std::string text = compact(object);
    write(std::string_view{text}.substr(0, text.size() - 1));
    for (const auto& [name, list] : lists_) {
        write(std::format(",{}:[", json_string(name)));
        const char* separator = "";
        list([&](std::string_view item) {
            write(std::exchange(separator, ","));
            write(item);
        });
        write("]");
    }
    write("}");
}

}  // namespace fccd
