#include "features/pushes/proxy/ancestry.h"

#include <set>

#include "sys/format.h"
#include "sys/hash.h"

namespace jail::pushes {

std::string Ancestry::add(std::string_view commit) {
  const std::string object = sys::format("commit {}{}{}", commit.size(), '\0', commit);
  std::string id = id_digits_ == 40 ? sys::sha1_hex(object) : sys::sha256_hex(object);
  // Git takes only the lines that directly follow the tree for parents.
  const auto take = [&](std::string_view field) {
    const size_t end = field.size() + id_digits_;
    if (!commit.starts_with(field) || commit.size() <= end || commit[end] != '\n')
      return std::string();
    std::string value(commit.substr(field.size(), id_digits_));
    commit.remove_prefix(end + 1);
    return value.find_first_not_of("0123456789abcdef") == std::string::npos ? value : "";
  };
  sys::Strings parents;
  if (!take("tree ").empty()) {
    for (std::string parent = take("parent "); !parent.empty(); parent = take("parent "))
      parents.push_back(parent);
  }
  parents_.try_emplace(id, std::move(parents));
  return id;
}

Ancestry::Search Ancestry::find(const std::string& ancestor, const std::string& tip) {
  Search search;
  std::set<std::string_view> seen;
  for (std::vector<const std::string*> next{&tip}; !next.empty(); --steps_left_) {
    if (steps_left_ == 0) return {};
    const std::string& id = *next.back();
    next.pop_back();
    if (id == ancestor) return {.found = true};
    if (!seen.insert(id).second) continue;
    if (const auto known = parents_.find(id); known == parents_.end()) {
      search.unknown.push_back(id);
    } else {
      for (const std::string& parent : known->second) next.push_back(&parent);
    }
  }
  return search;
}

}  // namespace jail::pushes
