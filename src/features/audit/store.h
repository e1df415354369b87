#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sys/fd.h"

/// The folder of logs. Each is named MICROSECONDS-PROJECT-SESSION.jsonl, so that one listing
/// finds any of them.
namespace jail::audit {

struct LogFile {
  std::string path;
  std::string project;  ///< As project_tag() gives it.
  std::string session;
};

/// `state` is jail's state folder, free of links.
std::string log_folder(const std::string& state);
std::string project_tag(const std::string& root);

/// Makes a log, which counts as live for as long as the result is open.
sys::Fd create_log(int folder, const std::string& project, const std::string& session);
bool is_live(int log);

/// Newest first.
std::vector<LogFile> list_logs(const std::string& folder);
/// False if the log is live, or cannot be removed.
bool remove_log(const LogFile& log);
/// At most once a day, removes the logs that have not been written to for `keep_days`, and the
/// oldest of those that together pass 2 GiB.
void prune_logs(const std::string& folder, uint64_t keep_days);

}  // namespace jail::audit
