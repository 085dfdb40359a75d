#pragma once

#include <string>
#include <vector>

#include "processing/io/text_file.h"

namespace fccd {

/// An element, or an attribute of one.
struct XmlNode {
    std::string name{};
    std::string text{};
    /// Its attributes and the elements in it, in order.
    std::vector<XmlNode> children{};

    /// The first child of that name, or an empty node.
    [[nodiscard]] const XmlNode& operator[](std::string_view child) const;
};

/// A node without a name that holds the root element. Throws InputError with the line.
[[nodiscard]] XmlNode parse_xml(const TextFile& file);

/// As it can stand in an element or between double quotes.
[[nodiscard]] std::string escape_xml(std::string_view text);

}  // namespace fccd
