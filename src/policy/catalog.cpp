#include "policy/catalog.h"

#include <fcntl.h>

#include <algorithm>

#include "policy/key_table.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::policy {
namespace {

constexpr std::string_view kExtension = ".toml";

std::string stem_of(const std::string& file) {
  std::string name = sys::name_of(file);
  if (name.ends_with(kExtension)) name.resize(name.size() - kExtension.size());
  return name;
}

bool has_name(const std::vector<Profile>& profiles, const std::string& name) {
  return std::any_of(profiles.begin(), profiles.end(), [&](auto& p) { return p.name == name; });
}

std::string_view next_key(const BuiltIn::Tree& rest) { return {rest.words, rest.nodes->key_size}; }

/// Consumes one node, and returns how many members follow it.
unsigned enter(BuiltIn::Tree& rest) {
  const BuiltIn::Node& node = *rest.nodes++;
  rest.words += node.key_size + node.text_size;
  return node.items;
}

/// Moves from a table to its member `key`. False if it has none.
bool seek(BuiltIn::Tree& rest, std::string_view key) {
  for (unsigned members = enter(rest); members > 0; --members) {
    if (next_key(rest) == key) return true;
    for (unsigned to_skip = 1; to_skip > 0; --to_skip) to_skip += enter(rest);
  }
  return false;
}

/// Consumes one node and its members.
Value unpack(BuiltIn::Tree& rest, const std::string& source) {
  const BuiltIn::Node& node = *rest.nodes++;
  Value value{.type = node.type,
              .text = std::string(rest.words + node.key_size, node.text_size),
              .key = std::string(rest.words, node.key_size),
              .origin = {source, node.line, node.column}};
  rest.words += node.key_size + node.text_size;
  if (node.key_line != 0) value.key_origin = {source, node.key_line, node.key_column};
  value.items.reserve(node.items);
  for (unsigned i = 0; i < node.items; ++i) value.items.push_back(unpack(rest, source));
  return value;
}

/// As items_of(), but without a Value for the whole table, which would only be copied.
void unpack_items(BuiltIn::Tree& rest, const std::string& source, const std::string& prefix,
                  std::vector<Item>& items) {
  for (unsigned members = enter(rest); members > 0; --members) {
    const std::string dotted = prefix + std::string(next_key(rest));
    const Key* key = find_key(dotted);
    if (key == nullptr) {
      unpack_items(rest, source, dotted + ".", items);
      continue;
    }
    for (unsigned left = key->type->shape == Shape::scalar ? 1 : enter(rest); left > 0; --left)
      items.push_back({dotted, unpack(rest, source)});
  }
}

size_t count_nodes(BuiltIn::Tree rest) {
  size_t count = 0;
  for (unsigned left = 1; left > 0; --left, ++count) left += enter(rest);
  return count;
}

bool is_for(BuiltIn::Tree rest, const std::string& command) {
  return seek(rest, "command") && seek(rest, "names") &&
         sys::contains(unpack(rest, "").strings(), command);
}

bool is_for(const Profile& profile, const std::string& command) {
  // Parsing every profile would cost more than the rest of the start, and a broken one that has
  // nothing to do with this command should not stop it.
  const auto mentions = [&](char quote) {
    return profile.text.find(quote + command + quote) != std::string::npos;
  };
  return (mentions('"') || mentions('\'')) &&
         sys::contains(values_of(profile.items(), "command.names"), command);
}

}  // namespace

std::vector<Item> Profile::items() const {
  if (tree.nodes == nullptr) return items_of(parse_toml(text, source()));
  std::vector<Item> items;
  items.reserve(count_nodes(tree));
  BuiltIn::Tree rest = tree;
  unpack_items(rest, source(), "", items);
  return items;
}

sys::Strings values_of(const std::vector<Item>& items, std::string_view key) {
  sys::Strings values;
  for (const auto& item : items) {
    if (item.key == key) values.push_back(item.value.string());
  }
  return values;
}

bool is_profile_path(std::string_view word) {
  return word.find('/') != std::string_view::npos || word.ends_with(kExtension);
}

std::optional<Profile> read_profile(const std::string& file) {
  auto text = sys::read_file(file);
  if (!text) return {};
  return Profile{stem_of(file), file, std::move(*text)};
}

std::optional<Profile> Catalog::copy_of(const std::string& file) const {
  const auto found =
      copies_->find(file.starts_with(kHomeMachine) ? file.substr(kHomeMachine.size()) : file);
  if (found == copies_->end()) return {};
  return Profile{stem_of(file), std::string(kHomeMachine) + found->first, found->second};
}

std::optional<Profile> Catalog::find(const std::string& name, size_t first_rank) const {
  for (size_t rank = first_rank; rank < folders_.size(); ++rank) {
    const std::string file = sys::join_path(folders_[rank], name + ".toml");
    if (auto profile = copies_ ? copy_of(file) : read_profile(file)) {
      profile->rank = rank;
      return profile;
    }
  }
  if (first_rank > folders_.size()) return {};
  for (const auto& entry : built_in_profiles()) {
    if (entry.name == name)
      return Profile{name, "", std::string(entry.text), folders_.size(), entry.tree};
  }
  return {};
}

std::vector<Profile> Catalog::all_at(size_t rank) const {
  sys::Strings names;
  if (rank == folders_.size()) {
    for (const auto& entry : built_in_profiles()) names.emplace_back(entry.name);
  } else if (copies_) {
    for (const auto& [file, text] : *copies_) {
      if (sys::parent_of(file) == folders_[rank]) names.push_back(stem_of(file));
    }
  } else {
    for (const auto& entry : sys::list_directory(AT_FDCWD, sys::resolve(folders_[rank]).real)) {
      if (entry.name.ends_with(kExtension)) names.push_back(stem_of(entry.name));
    }
  }
  std::vector<Profile> profiles;
  for (const auto& name : names) {
    if (auto profile = find(name, rank)) profiles.push_back(std::move(*profile));
  }
  return profiles;
}

Profile Catalog::open(const Sourced<std::string>& wanted, const std::string& base,
                      const Profile* from) const {
  const std::string& word = wanted.value;
  if (is_profile_path(word)) {
    std::string file = word.starts_with("~/") ? home_ + word.substr(1) : sys::join_path(base, word);
    if (file.find("..") == std::string::npos) file = sys::normalize(file);
    if (auto copy = copies_ ? copy_of(file) : std::nullopt) return *copy;
    if (auto text = copies_ ? std::nullopt : sys::read_input_file(file))
      return {stem_of(file), file, std::move(*text)};
    wanted.origin.fail(sys::format("there is no profile file {}", file),
                       "correct the path; a profile's name has no / and no .toml");
  }
  const bool own_name = from != nullptr && from->name == word && from->rank;
  if (auto profile = find(word, own_name ? *from->rank + 1 : 0)) return *profile;
  sys::Strings names;
  for (const auto& profile : all()) names.push_back(profile.name);
  std::erase(names, word);
  const std::string guess = sys::nearest(word, names);
  wanted.origin.fail(sys::format("there is no profile named {}", word),
                     guess.empty() ? "list them with: jail profiles list"
                                   : sys::format("did you mean {}?", guess));
}

Profile Catalog::built_in(const std::string& name) const {
  return find(name, folders_.size()).value();
}

std::vector<Profile> Catalog::all() const {
  std::vector<Profile> profiles;
  for (size_t rank = 0; rank <= folders_.size(); ++rank) {
    for (auto& profile : all_at(rank)) {
      if (!has_name(profiles, profile.name)) profiles.push_back(std::move(profile));
    }
  }
  std::sort(profiles.begin(), profiles.end(), [](auto& a, auto& b) { return a.name < b.name; });
  return profiles;
}

std::vector<Profile> Catalog::for_command(const std::string& command) const {
  std::vector<Profile> chosen;
  for (const auto& entry : built_in_profiles()) {
    if (is_for(entry.tree, command)) chosen.push_back(find(std::string(entry.name), 0).value());
  }
  for (size_t rank = folders_.size(); rank-- > 0;) {
    for (const auto& profile : all_at(rank)) {
      if (has_name(chosen, profile.name) || !is_for(profile, command)) continue;
      chosen.push_back(find(profile.name, 0).value_or(profile));
    }
  }
  return chosen;
}

}  // namespace jail::policy
