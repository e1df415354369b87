// Notes a draft's bases during a run, in the supervisor. With the write monitor it does so just
// before each first change. Without it, it lists the host's files at the start and keeps that list
// fresh. The paths and the layers are untrusted, so no symlink is followed.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "features/changes/draft/bases.h"
#include "features/changes/draft/draft.h"

namespace jail::changes::draft {

class BaseRecorder {
 public:
  /// `draft` must have been refreshed and saved. Its archive must outlive this. Nothing is noted
  /// at or beneath the paths in `hidden`.
  BaseRecorder(const Draft& draft, const sys::Strings& hidden);

  /// Call this before the command changes `path`, or with `is_removal` removes it. For
  /// a folder, `with_entries` also notes all beneath it. `root` is the jail's root.
  void note(int root, const std::string& path, bool is_removal, bool with_entries);

  /// Notes every file in the overlays, without its content. No command may be running yet.
  void list_host();
  /// Until it is stopped, it follows the user's changes to the files that the draft has not
  /// touched, and saves the old content of those that it has. It sleeps 98% of the time. A change
  /// that it notices too late can become a conflict, but no edit is lost.
  void follow_host(int root, const std::stop_token& stop);

 private:
  struct Listed {
    Item item;
    uint64_t round = 0;
  };

  /// `root` is -1 in the first round.
  void list_round(int root);
  void list(int root, const std::string& path, const Item& host, bool may_be_drafted);
  void update(int root, const std::string& path, const Item& host, bool may_be_drafted);
  bool is_drafted(const std::string& path) const;
  void add(const std::string& path, const Item& item, const std::string& blob = "");

  const undo::Objects& objects_;
  const Archive& archive_;
  const sys::Strings roots_;
  const std::vector<uint8_t> copies_;
  const Layout layout_;
  const std::unordered_set<std::string> hidden_;
  BaseWriter writer_;
  std::unordered_set<std::string> noted_;
  std::unordered_map<std::string, Listed> listed_;
  uint64_t round_ = 0;
  std::stop_token stop_;
  std::vector<Base> pending_;
};

}  // namespace jail::changes::draft
