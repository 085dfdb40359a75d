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
    const auto skip_past = [&](std::string_view mark) {
        text.remove_prefix(std::min(std::min(text.find(mark), text.size()) + mark.size(), text.size()));
    };
    int depth = 0;
    for (skip_past("<"); !text.empty() && depth <= deepest; skip_past("<")) {
        if (text.starts_with("!--")) {
            text.remove_prefix(3);
            skip_past("-->");
        } else if (text.starts_with("![CDATA[")) {
            skip_past("]]>");
        } else if (text.starts_with('?')) {
            skip_past("?>");
        } else if (text.starts_with('/')) {
            depth = std::max(depth - 1, 0);
        } else if (text.starts_with('!')) {
            skip_past(">");
        } else {
            // A tag ends at the first > that is not in a quoted value.
            std::size_t end = text.find_first_of(">\"'");
            while (end < text.size() && text[end] != '>') {
                end = text.find(text[end], end + 1);
                end = end < text.size() ? text.find_first_of(">\"'", end + 1) : end;
            }
            end = std::min(end, text.size());
            depth += text.substr(0, end).ends_with('/') ? 0 : 1;
            text.remove_prefix(end);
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
