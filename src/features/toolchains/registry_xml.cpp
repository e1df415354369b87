// The XML part of registry_formats.h, in a file of its own so that no other includes
// Boost.PropertyTree. It runs in the process that makes the plan, on the user's own files.
#include <algorithm>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "features/toolchains/registry_formats.h"
#include "sys/format.h"

namespace jail::toolchains {
namespace {

namespace tree = boost::property_tree;
using policy::Value;

Value convert(const std::string& key, const tree::ptree& node) {
  Value value{.key = key};
  for (const auto& [name, child] : node) {
    if (name != "<xmlattr>") value.items.push_back(convert(name, child));
  }
  return value.items.empty() && !key.empty() ? text_value(key, node.data()) : value;
}

}  // namespace

Value parse_xml(const std::string& text) {
  // The parser is recursive, so limiting the tags limits its stack.
  constexpr ptrdiff_t kMaxTags = 4096;
  if (std::ranges::count(text, '<') > kMaxTags) return {};
  std::istringstream input(text);
  tree::ptree root;
  try {
    tree::read_xml(input, root, tree::xml_parser::no_comments | tree::xml_parser::trim_whitespace);
  } catch (const tree::ptree_error&) {
    return {};
  }
  return convert("", root);
}

std::string print_xml(const Value& table) {
  std::string text;
  for (const auto& item : table.items) {
    const std::string inner = item.type == Value::Type::table
                                  ? "\n" + print_xml(item)
                                  : tree::xml_parser::encode_char_entities(item.text);
    text += sys::format("<{0}>{1}</{0}>\n", item.key, inner);
  }
  return text;
}

}  // namespace jail::toolchains
