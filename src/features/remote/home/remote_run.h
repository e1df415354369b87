// The record that your machine keeps of a run on another one, until the result has been fetched. It
// lets a later process reconnect. It holds no secret, and only jail writes it.
#pragma once

#include "features/changes/undo/archive.h"

namespace jail::remote {

struct SentFile {
  std::string path;
  changes::undo::Item item;

  void fields(auto& codec) { codec(path, item); }
};

/// A file that was sent with other content than it has here.
struct SentCopy {
  enum class Kind : uint8_t { git_config, masked };

  std::string path;
  std::string text;
  Kind kind = Kind::git_config;
  uint8_t syntax = 0;  ///< See plan::MaskedCopy.

  void fields(auto& codec) { codec(path, text, kind, syntax); }
};

struct RemoteRun {
  static constexpr const char* kKind = "remote";

  void save(const host::User& user);
  void remove(const host::User& user) const;
  /// Oldest first.
  static std::vector<RemoteRun> list(const host::User& user);

  changes::undo::Label label;  ///< Its name is the session's --name, or "".
  std::string url;
  std::string place;  ///< Place::record().
  std::string project;
  bool has_terminal = false;
  changes::undo::Launch launch;
  changes::undo::Guarding guarding;
  std::string start;  ///< The commit that was checked out.
  sys::Strings lent;  ///< The sources and logins that the other machine may ask for again.
  std::vector<SentFile> files;
  std::vector<SentCopy> copies;
  sys::Strings hidden;
  sys::Strings protected_paths;  ///< The result can change nothing at or beneath these paths.

  void fields(auto& codec) {
    codec(label, url, place, project, has_terminal, launch, guarding, start, lent, files, copies,
          hidden, protected_paths);
  }
};

}  // namespace jail::remote
