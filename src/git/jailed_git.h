#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "sys/fd.h"
#include "sys/text.h"

namespace jail::git {

/// The subcommand by which jail starts itself for this: ROOT, "read" or "write", then git's words.
constexpr const char* kGitSubcommand = "__git";

/// git, asked about a repository that a command could write, and so run in a jail of its own.
/// Its answers are no more to be trusted than that repository. Every wait is bounded.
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
  bool await(short events) const;
  bool read_more();

  pid_t pid_ = 0;
  sys::Fd socket_;
  std::string buffer_;
};

}  // namespace jail::git
