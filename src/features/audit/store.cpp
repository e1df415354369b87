#include "features/audit/store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <chrono>

#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "sys/text.h"

namespace jail::audit {
namespace {

constexpr std::string_view kExtension = ".jsonl";
constexpr int64_t kDay = 86400;
constexpr int64_t kMaxBytes = int64_t{2} << 30;

}  // namespace

std::string log_folder(const std::string& state) { return sys::join_path(state, "logs"); }

std::string project_tag(const std::string& root) { return sys::sha256_hex(root).substr(0, 12); }

std::string log_name(const std::string& project, const std::string& session) {
  using namespace std::chrono;
  const auto now = duration_cast<microseconds>(system_clock::now().time_since_epoch());
  return sys::format("{:016}-{}-{}{}", now.count(), project_tag(project), session, kExtension);
}

sys::Fd create_log(int folder, const std::string& name) {
  sys::Fd log = sys::open_at(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0600);
  sys::retry([&] { return ::flock(log.get(), LOCK_EX); });
  return log;
}

bool is_live(int log) {
  if (::flock(log, LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  ::flock(log, LOCK_UN);
  return false;
}

std::vector<LogFile> list_logs(const std::string& folder) {
  std::vector<LogFile> logs;
  for (const auto& [name, type] : sys::list_directory(AT_FDCWD, folder)) {
    if (!name.ends_with(kExtension)) continue;
    const sys::Strings parts = sys::split(name.substr(0, name.size() - kExtension.size()), '-');
    if (parts.size() == 3) logs.push_back({sys::join_path(folder, name), parts[1], parts[2]});
  }
  std::ranges::reverse(logs);
  return logs;
}

bool remove_log(const LogFile& log) {
  const sys::Fd file = sys::try_open(AT_FDCWD, log.path, O_RDONLY | O_NONBLOCK);
  return file && !is_live(file.get()) && ::unlink(log.path.c_str()) == 0;
}

void prune_logs(const std::string& folder, uint64_t keep_days) try {
  const std::string stamp = sys::join_path(folder, "pruned");
  const time_t now = ::time(nullptr);
  struct stat info {};
  if (::lstat(stamp.c_str(), &info) == 0 && std::abs(now - info.st_mtime) < kDay) return;
  const sys::Fd touched = sys::try_open(AT_FDCWD, stamp, O_WRONLY | O_CREAT, 0600);
  if (!touched || ::futimens(touched.get(), nullptr) != 0) return;
  int64_t bytes = 0;
  for (const auto& log : list_logs(folder)) {
    if (::lstat(log.path.c_str(), &info) != 0) continue;
    bytes += info.st_size;
    const int64_t age = now - info.st_mtime;
    if (age > static_cast<int64_t>(keep_days) * kDay || (bytes > kMaxBytes && age > kDay))
      remove_log(log);
  }
} catch (const sys::Error&) {
  return;  // It is tried again tomorrow, and is no reason for a run to fail.
}

}  // namespace jail::audit
