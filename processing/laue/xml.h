#pragma once

#include <string>
#include <vector>

#include "processing/laue/text_file.h"

namespace fccd::laue {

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

}  // namespace fccd::laue
