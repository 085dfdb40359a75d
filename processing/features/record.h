#pragma once

#include <tuple>

#include "processing/plugin/plugin.h"

namespace fccd::features {

/// An image that is still to be read.
struct Entry {
    enum class Form : std::uint8_t { file, member, page, frame, unreadable };

    Form form = Form::file;
    /// Its file, or ARCHIVE/MEMBER.
    std::string name{};
    /// Its place in a run or a TIFF stack.
    std::uint64_t frame = 0;
    /// The contents of a member, or why it is unreadable.
    std::string text{};

    auto fields(this auto& self) { return std::tie(self.form, self.name, self.frame, self.text); }
};

/// An output, and its place in the file.
struct Field {
    std::string path;
    plugin::Output output;
};

/// What was measured of one image.
struct Record {
    std::string name{};
    std::uint64_t frame = 0;
    /// If not empty, the image was skipped for this reason.
    std::string problem{};
    /// One list for each field.
    std::vector<std::vector<double>> values{};

    auto fields(this auto& self) { return std::tie(self.name, self.frame, self.problem, self.values); }
};

}  // namespace fccd::features
