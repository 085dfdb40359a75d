#include "processing/io/xml.h"

#include <algorithm>
#include <sstream>

#include <boost/property_tree/xml_parser.hpp>

namespace fccd {
namespace {

namespace tree = boost::property_tree;

void add_children(const tree::ptree& from, XmlNode& to) {  // NOLINT(misc-no-recursion): the depth is limited
    for (const auto& [name, child] : from) {
        add_children(child, name == "<xmlattr>" ? to : to.children.emplace_back(name, child.data()));
    }
}

/// The parser recurses, so a damaged file could exhaust the stack.
bool nests_too_deeply(std::string_view text) {
    constexpr int deepest = 200;
    int depth = 0;
    for (std::size_t i = 0; i + 1 < text.size() && depth <= deepest; ++i) {
        const std::string_view pair = text.substr(i, 2);
        if (pair == "</" || pair == "/>") {
            depth = std::max(depth - 1, 0);
        } else if (pair[0] == '<' && pair[1] != '!' && pair[1] != '?') {
            ++depth;
        }
    }
    return depth > deepest;
}

}  // namespace

const XmlNode& XmlNode::operator[](std::string_view child) const {
    static const XmlNode none;
    const auto found = std::ranges::find(children, child, &XmlNode::name);
    return found == children.end() ? none : *found;
}

std::string escape_xml(std::string_view text) {
    return tree::xml_parser::encode_char_entities(std::string{text});
}

XmlNode parse_xml(const TextFile& file) {
    if (nests_too_deeply(file.text())) {
        throw InputError{"the XML of {} nests impossibly deeply, so it is damaged", file.name()};
    }
    tree::ptree root;
    try {
        std::istringstream stream{file.text()};
        tree::read_xml(stream, root, tree::xml_parser::no_comments | tree::xml_parser::trim_whitespace);
    } catch (const tree::xml_parser_error& error) {
        throw InputError{"{}, line {}: the XML is damaged ({})", file.name(), error.line(), error.message()};
    }
    XmlNode document;
    add_children(root, document);
    return document;
}

}  // namespace fccd
