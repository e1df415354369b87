// A progress bar on stderr, for the supervisor and this feature's subcommands. It prints only
// jail's own text.
#pragma once

#include <chrono>
#include <string>

#include "features/changes/undo/scan.h"

namespace jail::changes {

/// Shows on a terminal how far some work is, once it has taken half a second. It leaves no trace.
class ProgressBar {
 public:
  explicit ProgressBar(std::string work, bool quiet = false);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  undo::Progress progress();

 private:
  void draw(double share);

  std::string work_;
  bool wanted_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace jail::changes
