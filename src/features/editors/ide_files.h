// Answers the relay's questions about the files that an editor would show to the user or report to
// the command. It runs in the supervisor. The paths are hostile, and the command can change the
// project at any moment.
#pragma once

#include "features/editors/relay_protocol.h"
#include "supervisor/run_context.h"

namespace jail::editors {

/// An IDE gets a copy to compare with, and never a path in the project: the command could put a
/// link there while the diff is open, and the IDE would save through it. The agent learns what the
/// user has accepted, and writes that itself, through the write monitor.
class IdeFiles {
 public:
  explicit IdeFiles(const supervisor::RunContext& context) : context_(context) {}
  ~IdeFiles();
  IdeFiles(const IdeFiles&) = delete;
  IdeFiles& operator=(const IdeFiles&) = delete;

  /// "" for a refusal.
  std::string answer(const PathQuestion& question);

 private:
  bool is_guarded(const std::string& path) const;
  std::string make_copy(const std::string& name, const std::string& content);

  const supervisor::RunContext& context_;
  sys::Fd all_copies_;
  sys::Fd own_copies_;  ///< Locked while the run lasts.
  uint64_t copies_made_ = 0;
};

}  // namespace jail::editors
