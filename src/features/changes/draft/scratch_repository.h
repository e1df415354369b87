// A temporary repository that has both the host's objects and a draft's, so that `jail apply` can
// work out a merge before it changes anything. It runs outside the jail. Both kinds of object are
// untrusted, so git runs in a jail of its own, which sees only the repository.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "features/changes/draft/draft.h"
#include "git/user_config.h"

namespace jail::changes::draft {

/// It lies where git keeps objects in quarantine, so `git gc` removes one that a crash has left. It
/// is made when it is first used.
class ScratchRepository {
 public:
  ScratchRepository(const Draft& draft, std::string common_dir);
  ScratchRepository(const ScratchRepository&) = delete;
  ScratchRepository& operator=(const ScratchRepository&) = delete;
  ~ScratchRepository();

  /// Runs git here, with the user's name. Empty if it fails.
  std::optional<std::string> try_git(const sys::Strings& arguments, std::string_view input = "");
  /// The same, but throws if it fails.
  std::string git(const sys::Strings& arguments, std::string_view input = "");
  /// For a git command that prints one object id.
  std::string make_object(const sys::Strings& arguments, std::string_view input = "");
  /// "" if the commits have no common ancestor.
  std::string merge_base(const std::string& first, const std::string& second);
  /// The results of earlier merges of blobs, by the three ids; "" for a conflict.
  std::map<std::string, std::string>& merged_blobs() { return merged_blobs_; }

  /// Puts a file or link into the work tree, which starts empty.
  void put(const std::string& name, const Item& item);
  /// Makes git ignore what the user's and the repository's own settings exclude, and `pattern`.
  void exclude(const std::string& pattern);
  /// The `filter` attribute of each of `names` that has one. Each name ends in a null byte.
  std::map<std::string, std::string> filters_of(const std::string& names);

  /// Gives the host's repository the draft's objects and those that were made here. It replaces
  /// and removes none.
  void publish_objects() const;

 private:
  const std::string& folder();
  std::string read_users_list(const char* key, const char* usual_name) const;
  void write(const std::string& name, std::string_view text);
  void copy_objects(const std::string& from, const std::string& to) const;

  const Draft& draft_;
  const std::string common_dir_;
  git::ConfigReader config_;
  std::string folder_;
  std::map<std::string, std::string> merged_blobs_;
};

/// Makes `path`, and the folders above it, hold `item`. It follows no symlink.
void put_item(const Archive& archive, const std::string& path, const Item& item);

}  // namespace jail::changes::draft
