// Sets the draft of a finished run out for home's rsync. The process at the end of home's
// connection runs it. The command wrote the draft, so no symlink in it is followed.
#pragma once

#include "features/remote/away/run_folder.h"

namespace jail::remote {

/// For a run without a draft: notes the files as they are before it.
void list_start(const RunFolder& run);
/// Returns Ended::result. A second call finds the first one's work.
std::string set_out_result(const host::User& user, const RunFolder& run);
/// Removes the draft, and the run's entry in the list of sessions.
void discard_result(const host::User& user, const RunFolder& run);

}  // namespace jail::remote
