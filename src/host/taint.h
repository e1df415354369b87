// Finds what a jailed command could have written among the things that decide what a program does
// when it starts. host/exec and host/distrust use it, in the supervisor. The command lines and
// variables are the user's own; the files that they lead to are not trusted.
#pragma once

#include <string>
#include <string_view>

#include <map>
#include "host/host_paths.h"

namespace jail::host {

/// Each in_*() method returns the first path that a jailed command could have written, or "" if
/// there is none. A relative path counts from "/", where host programs start.
class TaintSearch {
 public:
  explicit TaintSearch(const HostPaths& paths);

  /// From now on also counts what has changed beneath a path since an earlier run was allowed to
  /// write there. That is for checks that end in a message: a grant of the whole home, say, must
  /// not quietly cost every later program its variables.
  void count_earlier_grants();

  /// `path` or a link on the way to it lies in a place that this run can write, or in any project
  /// for which jail has state.
  std::string in_path(const std::string& path) const;
  std::string in_resolved(const sys::Resolved& resolved) const;
  /// Among the paths that are named anywhere in a variable's value or in an argument, as in
  /// "--require=PATH" or in a line for a shell.
  std::string in_text(std::string_view text, const sys::Environment& environment);
  /// The program, its interpreters, their arguments and its ELF library paths.
  std::string in_program(const std::string& path, const sys::Environment& environment);
  /// `program` and `arguments` together, and what `program` starts if it is env(1).
  std::string in_command(const std::string& program, const sys::Strings& arguments,
                         const sys::Environment& environment);

  /// The project that holds `real_path` and for which jail has state, or "".
  std::string known_project_around(const std::string& real_path) const;

  /// The file that records such an earlier grant for `real_path`, or "".
  std::string earlier_grant_around(const std::string& real_path) const;

  /// What the user can do about a path that only an earlier run could write. "" if this run can.
  std::string way_to_clear(const std::string& real_path) const;

 private:
  std::string in_line(const std::string& line, const sys::Environment& environment);
  std::string in_loaded_files(const std::string& real_path, const sys::Environment& environment);
  std::string in_env_command(const sys::Strings& arguments, sys::Environment environment);

  const HostPaths& paths_;
  std::string state_;
  mutable std::map<std::string, bool> has_state_;  ///< For each path that was looked up.
  sys::Strings earlier_grants_;                    ///< The names of their records.
  int depth_ = 0;
};

bool is_executable_file(const sys::Resolved& path);

}  // namespace jail::host
