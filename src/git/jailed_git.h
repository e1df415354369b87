// Runs git on a repository that a command could write. Its configuration could make git run any
// program, so git gets a jail of its own. The supervisor and subcommands outside the jail use this.
// git's output is no more to be trusted than the repository.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "sys/fd.h"
#include "sys/text.h"

namespace jail::git {

/// The hidden subcommand that runs git in that jail. Its arguments are the work tree, "read" or
/// "write", and then git's own.
constexpr const char* kGitSubcommand = "__git";

/// One git process, with a socket for its stdin and stdout. Every wait has a timeout.
class JailedGit {
 public:
  enum class Access { read, write };

  JailedGit(const std::string& work_tree, Access access, const sys::Strings& arguments);
  ~JailedGit();
  JailedGit(const JailedGit&) = delete;
  JailedGit& operator=(const JailedGit&) = delete;

  bool send(std::string_view text);
  std::optional<std::string> read_line();
  std::optional<std::string> read(size_t count);
  /// Sends `input` and returns all output; empty if git failed.
  std::optional<std::string> finish(std::string_view input);

 private:
  /// Returns the events that came; 0 after the timeout.
  short await(short events) const;
  bool read_more();

  pid_t pid_ = 0;
  sys::Fd socket_;
  std::string buffer_;
};

}  // namespace jail::git
