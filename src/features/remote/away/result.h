// Exports the draft of a finished run into a folder for home's rsync. It runs on the other machine,
// in the process of link.h. The command wrote the draft, so no symlink in it is followed.
#pragma once

#include "features/remote/away/run_folder.h"

namespace jail::remote {

/// For a run without a draft: notes the files as they are before it.
void list_start(const RunFolder& run);
/// Returns the folder for Ended::result. A second call returns the same folder.
std::string export_result(const host::User& user, const RunFolder& run);
/// Removes the draft, and the run's entry in the list of sessions.
void discard_result(const host::User& user, const RunFolder& run);

}  // namespace jail::remote
