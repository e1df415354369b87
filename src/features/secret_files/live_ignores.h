// Adds to the list of files that git in a running jail ignores, so that `git add -A` does not fail
// on a masked one. The supervisor runs it. The command can change the list, or fill its filesystem.
// That harms only its own git, so no failure is reported.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>

#include "sys/fd.h"

namespace jail::secret_files {

class LiveIgnores {
 public:
  explicit LiveIgnores(int run_folder) : run_folder_(run_folder) {}

  /// `path` lies beneath the searched folder `root`.
  void add(const std::string& path, const std::string& root);
  void remove(const std::string& path);

 private:
  void append(const std::string& text) const;

  int run_folder_;
  sys::Fd list_;
  off_t size_at_start_ = 0;
  std::map<std::string, std::string> lines_;  ///< By path.
};

}  // namespace jail::secret_files
