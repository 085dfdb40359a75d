#include "processing/io/text_file.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "processing/core/buffer.h"
#include "processing/core/text.h"
#include "processing/io/output_file.h"

namespace fccd {

namespace {

constexpr std::size_t most_lines = 4'000'000;

/// Where `word` stands by itself, or else where it first occurs.
std::size_t find_word(std::string_view text, std::string_view word) {
    const auto is_edge = [&](std::size_t i) {
        return i >= text.size() || std::string_view{" \t\r\n'\""}.contains(text[i]);
    };
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        if (is_edge(at - 1) && is_edge(at + word.size())) {
            return at;
        }
    }
    return text.find(word);
}

}  // namespace

std::vector<double> parse_numbers(std::string_view text, std::string_view separators) {
    std::vector<double> numbers;
    for (const std::string_view field : split(text, separators)) {
        const auto number = parse_number<double>(field.starts_with('+') ? field.substr(1) : field);
        if (!number || !std::isfinite(*number)) {
            return {};
        }
        numbers.push_back(*number);
    }
    return numbers;
}

TextFile::TextFile(const std::filesystem::path& path) : TextFile{path, read_file(path, 64 * mebibyte)} {
    if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text_.starts_with(mark)) {
        text_.erase(0, mark.size());
    }
    if (text_.contains('\0')) {
        throw InputError{"{} is not plain text. If it is in UTF-16, save it as UTF-8", name_};
    }
    std::size_t lines = 0;
    for (auto start = text_.begin(); start != text_.end(); ++lines) {
        const auto end = std::find_if(start, text_.end(), [](char c) { return c == '\n' || c == '\r'; });
        if (lines == most_lines || std::cmp_greater(end - start, mebibyte)) {
            throw InputError{"{} has over {} lines, or one of over 1 MiB. Check that it is the right file",
                             name_, most_lines};
        }
        start = std::find_if(end, text_.end(), [](char c) { return c != '\n' && c != '\r'; });
    }
}

std::vector<std::string_view> TextFile::lines() const {
    std::vector<std::string_view> lines = split(text_, "\r\n");
    std::ranges::transform(lines, lines.begin(), trim);
    std::erase_if(lines, [](std::string_view line) {
        return line.find_first_not_of(field_separators) == std::string_view::npos;
    });
    return lines;
}

InputError TextFile::error_at(std::string_view place, std::string_view complaint) const {
    const std::string_view all{text_};
    const bool inside =
        std::greater_equal{}(place.begin(), all.begin()) && std::less{}(place.begin(), all.end());
    const std::size_t offset =
        inside ? static_cast<std::size_t>(place.begin() - all.begin()) : find_word(all, place);
    const char line_end = all.contains('\n') ? '\n' : '\r';
    return InputError{"{}, line {}: {}", name_, 1 + std::ranges::count(all.substr(0, offset), line_end),
                      complaint};
}

void write_text(const std::filesystem::path& path, std::string_view text, bool overwrite) {
    OutputFile output{path, overwrite};
    if (!(std::ofstream{output.working_path()} << text << std::flush)) {
        throw Error{"cannot write {}: {}. Check that the disk has free space", path.string(), errno_text()};
    }
    output.publish();
}

std::string csv_cell(std::string_view text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
    for (const char c : text) {
        cell.append(c == '"' ? 2 : 1, c);
    }
    return text.find_first_of(",\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace fccd
