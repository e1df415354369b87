#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "cli/parser.h"
#include "features/changes/guard/records.h"
#include "features/changes/undo/archive.h"

/// The subcommands that deal with what sessions did to a project.
namespace jail::changes {

enum class Kind { held, record, draft, baseline };

/// Something that a session has left.
struct Work {
  Kind kind;
  undo::Label label;

  /// What the user can call it.
  const std::string& word() const {
    return kind == Kind::draft || kind == Kind::baseline ? label.name : label.session;
  }
};

/// `[SESSION] [-- PATH...]`, in the project that -C gives, or else the session's, or else the one
/// around here. What was cut short there is finished first.
class Selection {
 public:
  Selection(cli::Parser& parser, const sys::Strings& words);
  /// `chosen` is -C.
  Selection(const std::string& chosen, std::string word);

  const host::User& user() const { return user_; }
  const std::string& project() const { return archive_->project().root.real; }
  const undo::Archive& archive() const { return *archive_; }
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
  /// Those that it covers, and the folders that they need.
  undo::Changes narrow(undo::Changes changes) const;
  /// Throws unless each of the paths holds one of `changed`.
  void require(const sys::Strings& changed) const;

  std::string show(const std::string& path) const;
  /// Asks, unless `yes`. Throws if there is no terminal to ask on.
  static bool confirm(const std::string& verb, bool yes);
  /// Names the other sessions whose work waits for review.
  sys::Strings waiting_besides(const std::vector<Work>& picked) const;
  void mention_waiting(const std::vector<Work>& picked) const;

 private:
  host::User user_ = host::User::current();
  std::optional<undo::Archive> archive_;
  std::string word_;
  sys::Strings paths_;
};

}  // namespace jail::changes
