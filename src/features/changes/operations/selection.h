// What every operation on changes starts from: a project, a session in it, and some paths. The
// caller's process runs it, outside any jail. The request is trusted; the project's files are not.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "features/changes/guard/records.h"
#include "features/changes/operations/observer.h"
#include "features/changes/undo/archive.h"

namespace jail::changes {

class SecretRows;

enum class Kind { held, record, draft, snapshot };

/// Something that a session has left.
struct Work {
  Kind kind;
  undo::Label label;

  /// What the user can call it.
  const std::string& word() const {
    return kind == Kind::draft || kind == Kind::snapshot ? label.name : label.session;
  }
};

struct SelectionRequest {
  std::string project;  ///< Empty for the session's project, or else the one around here.
  std::string word;     ///< A session, a draft or a snapshot. Empty for the latest.
  /// Empty for all. They count from the current directory if that is in the project, and else from
  /// the project's root.
  sys::Strings paths;
};

class Selection {
 public:
  /// Opens the project, and first finishes what was cut short there. `observer` must outlive this.
  Selection(const SelectionRequest& request, Observer& observer);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;

  Observer& observer() const { return observer_; }
  const host::User& user() const { return user_; }
  /// "" outside any project, where it is about the runs that had none.
  const std::string& project() const { return archive_->project().root.real; }
  const undo::Archive& archive() const { return *archive_; }
  /// The first call reads the profiles.
  const SecretRows& secrets() const;
  const std::string& word() const { return word_; }
  const sys::Strings& paths() const { return paths_; }

  /// Oldest first.
  std::vector<Work> list(std::initializer_list<Kind> kinds) const;
  /// What the session `word` has left of these kinds; without a word, the latest that has left any.
  /// Throws if the word names no session, or several.
  std::vector<Work> pick(const std::string& word, std::initializer_list<Kind> kinds) const;
  /// For work of the kind `record`; an empty one if it has been pruned since.
  undo::Record record(const Work& work) const;
  /// The session's held changes at the paths.
  guard::Held held(const Work& work) const;

  /// True if no paths were given, or one of them is or holds `path`.
  bool covers(const std::string& path) const;
  /// The changes at the selected paths, and the new folders that lead to them.
  undo::Changes narrow(undo::Changes changes) const;
  undo::GitChanges narrow_git(undo::GitChanges changes) const;
  /// Throws unless each of the paths holds one of `changed`.
  void require(const sys::Strings& changed) const;

  std::string show(const std::string& path) const;
  /// Names the other sessions whose work waits for review.
  sys::Strings waiting_besides(const std::vector<Work>& picked) const;

 private:
  Observer& observer_;
  host::User user_ = host::User::current();
  std::optional<undo::Archive> archive_;
  std::string word_;
  sys::Strings paths_;
  mutable std::shared_ptr<const SecretRows> secrets_;
};

}  // namespace jail::changes
