// The folder of one run on the other machine, which the link, the keeper and the supervisor share.
// It outlasts any connection, and is removed once home has the result. It holds no secret, and only
// jail writes it.
#pragma once

#include <string>

#include "host/user.h"
#include "sys/fd.h"

namespace jail::remote {

struct RunFolder {
  /// The suffixes of empty files beside the folder. They tell a pod's first process how far the run
  /// is.
  static constexpr const char* kStarted = ".started";
  static constexpr const char* kEnded = ".ended";
  /// An empty file in the folder. It says that the result is exported, and no longer needs the
  /// copy.
  static constexpr const char* kExported = "set-out";

  /// Throws with kRunIsGone if there is no such run. `session` is home's id for it.
  RunFolder(const host::User& user, const std::string& session);
  static RunFolder create(const host::User& user, const std::string& session,
                          const std::string& root, const std::string& project);
  static std::string all(const host::User& user);

  /// "" if the file is missing.
  std::string read(const char* name) const;
  bool has(const char* name) const;
  void write(const char* name, std::string_view content) const;
  void mark(const char* suffix) const;
  void remove() const;
  /// Throws with kRunIsGone if another machine, which shares this folder, has started the run.
  void require_own_node() const;

  std::string path;
  sys::Fd folder;       ///< The keeper and the supervisor hold a lock on it.
  std::string id;       ///< The id of the session and of its draft on this machine.
  std::string root;     ///< See Staged::root.
  std::string project;  ///< Beneath `root`.
};

}  // namespace jail::remote
