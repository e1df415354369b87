// Finds profiles by name or path, on disk or compiled in. The supervisor runs this while it loads
// profiles, which may come from an untrusted project.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "policy/keys.h"

namespace jail::policy {

struct BuiltIn {
  /// A Value, followed by its `items` members. It holds no pointer, because the loader would have
  /// to relocate each one at every start.
  struct Node {
    Value::Type type;
    unsigned key_size;
    unsigned text_size;
    unsigned items;
    unsigned line;
    unsigned column;
    unsigned key_line;
    unsigned key_column;
  };
  /// A profile as the build has parsed it.
  struct Tree {
    const Node* nodes = nullptr;
    const char* words = nullptr;  ///< The key and the text of each node in turn.
  };

  std::string_view name;
  std::string_view text;
  Tree tree;
};

/// The files in profiles/, compiled in.
std::span<const BuiltIn> built_in_profiles();

struct Profile {
  std::string name;
  std::string file;  ///< Empty if built in.
  std::string text;
  /// Its folder's position in the search order; empty for a file given by path.
  std::optional<size_t> rank;
  BuiltIn::Tree tree;

  std::string source() const { return file.empty() ? "built-in " + name : file; }
  /// Parses the text. Throws sys::Error.
  std::vector<Item> items() const;
};

/// The texts of those items that have `key`.
sys::Strings values_of(const std::vector<Item>& items, std::string_view key);

/// In a run that another machine has started, this prefixes the paths of that machine's profiles,
/// so that none is mistaken for a local file.
constexpr std::string_view kHomeMachine = "/@home";
/// The texts of that machine's profiles, by their paths there.
using ProfileCopies = std::map<std::string, std::string>;

/// Finds profiles by name: in each folder in turn, then in the binary. The only part of policy/
/// that reads files.
class Catalog {
 public:
  /// With `copies`, it reads those and no file.
  Catalog(sys::Strings folders, std::string home, std::shared_ptr<const ProfileCopies> copies = {})
      : folders_(std::move(folders)), home_(std::move(home)), copies_(std::move(copies)) {}

  /// A profile by name or by path, as `-p` and `extends` take it. A path is relative to `base`.
  /// `from` is the profile that extends it. If that names itself, the search continues in the next
  /// folder.
  Profile open(const Sourced<std::string>& wanted, const std::string& base,
               const Profile* from = nullptr) const;
  Profile built_in(const std::string& name) const;
  /// Every profile that a name leads to, sorted by name.
  std::vector<Profile> all() const;
  /// The profiles whose command.names hold `command`.
  std::vector<Profile> for_command(const std::string& command) const;

 private:
  std::optional<Profile> find(const std::string& name, size_t first_rank) const;
  std::vector<Profile> all_at(size_t rank) const;
  std::optional<Profile> copy_of(const std::string& file) const;

  sys::Strings folders_;
  std::string home_;
  std::shared_ptr<const ProfileCopies> copies_;
};

/// True if `word` names a profile by its path.
bool is_profile_path(std::string_view word);
/// The profile in a file, or nothing if there is no such file.
std::optional<Profile> read_profile(const std::string& file);

}  // namespace jail::policy
