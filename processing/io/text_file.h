#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "processing/core/error.h"

namespace fccd {

inline constexpr std::string_view field_separators = " \t\r,;\"";

/// The numbers of a list such as "5,22". Empty unless every field is a finite number.
[[nodiscard]] std::vector<double> parse_numbers(std::string_view text,
                                                std::string_view separators = field_separators);

/// A small text file, with what is needed to say where it is wrong.
class TextFile {
public:
    explicit TextFile(const std::filesystem::path& path);
    TextFile(std::string name, std::string text) : name_{std::move(name)}, text_{std::move(text)} {}

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const std::string& text() const { return text_; }
    /// Trimmed, without the blank ones. They point into the text.
    [[nodiscard]] std::vector<std::string_view> lines() const;

    /// An error at `place`, which either points into the text or is looked for in it.
    [[nodiscard]] InputError error_at(std::string_view place, std::string_view complaint) const;

private:
    std::string name_;
    std::string text_;
};

/// The file appears whole or not at all.
void write_text(const std::filesystem::path& path, std::string_view text, bool overwrite);

/// As a cell of a CSV file that a spreadsheet will not take for a formula.
[[nodiscard]] std::string csv_cell(std::string_view text);

}  // namespace fccd
