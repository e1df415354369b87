// Writes what a remote run prints, and its audit log, on your machine. All of it is hostile: a
// terminal gets it through the clipboard filter, jail's own messages are escaped, and the log has a
// limit. Whoever reads the log trusts it no more than any other.
#pragma once

#include "features/remote/wire.h"
#include "plan/plan.h"
#include "terminal/clipboard_filter.h"

namespace jail::remote {

class RemoteOutput {
 public:
  /// With `has_terminal`, the command's output goes to its viewers, and only messages come here.
  RemoteOutput(const plan::PartialPlan& plan, bool has_terminal);

  /// False if the stream's reader has gone.
  bool take(const Output& output);
  const std::vector<uint64_t>& offsets() const { return offsets_; }

 private:
  void write_log(const std::string& bytes);

  const plan::PartialPlan& plan_;
  bool has_terminal_;
  std::vector<uint64_t> offsets_{0, 0, 0};
  /// One filter serves both streams, which could otherwise each carry half of an escape sequence.
  terminal::ClipboardFilter clipboard_;
  sys::Fd log_;
  bool is_log_cut_ = false;
};

}  // namespace jail::remote
