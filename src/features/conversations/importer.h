// What bring_in_memory() and bring_in_conversations() share: it lists the user's files of one
// Location, and writes copies into the private home. The supervisor runs it before the command
// starts. The private home is untrusted, so no symlink is followed there.
#pragma once

#include <functional>

#include "features/conversations/masker.h"
#include "features/conversations/stamps.h"
#include "supervisor/run_context.h"

namespace jail::conversations {

class Importer {
 public:
  /// `left_out` gets a line for each file that cannot be copied.
  Importer(const supervisor::RunContext& context, const Folders& folders, const Location& location,
           Stamps& stamps, sys::Strings& left_out);

 protected:
  std::string inside_path(const FoundFile& file) const { return inside_ + "/" + file.name; }
  /// The user's files that match `pattern` and are not hidden. Newest first.
  std::vector<FoundFile> regular_files(const std::string& pattern) const;
  /// True if the user's file has not changed since it was copied.
  bool is_current(const FoundFile& file) const;
  /// Runs `step`. If that fails, the file is listed as left out.
  void attempt(const char* kind, const FoundFile& file, const std::function<void()>& step);
  const Masker& masker();
  /// Has `fill` write a new file, which then takes the place of `file` in the private home.
  void replace(const FoundFile& file, const std::function<void(int)>& fill);
  /// Gives the copy the file's times, by which agents order their conversations.
  static void keep_times(const FoundFile& file, int copy);

  const supervisor::RunContext& context_;
  const plan::Plan& plan_;
  const Folders& folders_;
  const Location& location_;
  int home_;
  Stamps& stamps_;
  sys::Strings& left_out_;
  std::string host_path_;
  sys::Fd host_;
  std::string inside_;  ///< The folder's path from the private home.

 private:
  std::optional<Masker> masker_;
};

}  // namespace jail::conversations
