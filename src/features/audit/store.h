// The folder of audit logs in the state folder. Each is named MICROSECONDS-PROJECT-SESSION.jsonl,
// so that one listing can find any of them. The supervisor creates and prunes logs, and subcommands
// outside the jail list and remove them. No command can reach the folder, so the names are trusted.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sys/fd.h"

namespace jail::audit {

struct LogFile {
  std::string path;
  std::string project;  ///< As project_tag() gives it.
  std::string session;
};

/// `state` is jail's state folder, free of links.
std::string log_folder(const std::string& state);
std::string project_tag(const std::string& root);

/// The name for a log that starts now.
std::string log_name(const std::string& project, const std::string& session);
/// Creates a log and locks it. It counts as live for as long as the result is open.
sys::Fd create_log(int folder, const std::string& name);
bool is_live(int log);

/// Newest first.
std::vector<LogFile> list_logs(const std::string& folder);
/// False if the log is live, or cannot be removed.
bool remove_log(const LogFile& log);
/// At most once a day, removes the logs that have not been written to for `keep_days`, and the
/// oldest ones while all logs together exceed 2 GiB.
void prune_logs(const std::string& folder, uint64_t keep_days);

}  // namespace jail::audit
