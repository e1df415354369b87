#include "host/write_times.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <thread>
#include <utility>

#include "host/state.h"
#include "host/walk.h"
#include "sys/error.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::host {
namespace {

// Each line of a record is one of these, and a time.
constexpr char kBegun = '+';
constexpr char kEnded = '-';
constexpr char kAllEnded = '=';  ///< It closes the spans of runs that were killed.

constexpr size_t kMaxTimesSize = size_t{256} << 20;
constexpr std::chrono::microseconds kTickPause{100};
constexpr int kMaxTickPauses = 300;  ///< In case the clock has been set back.

WriteTimes* current_run = nullptr;

int64_t time_by(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return nanoseconds(now);
}

/// The kernel stamps a file by the coarse clock. Since Linux 6.13, a file whose times have been
/// read gets the fine clock's, and no later stamp is earlier than that. So this saves waiting for a
/// tick.
int64_t earliest_stamp_from_now(const sys::Fd& file) {
  struct stat info {};
  ::fstat(file.get(), &info);
  ::futimens(file.get(), nullptr);
  ::fstat(file.get(), &info);
  return std::max(time_by(CLOCK_REALTIME_COARSE), nanoseconds(info.st_ctim));
}

int64_t latest_stamp_so_far() { return time_by(CLOCK_REALTIME); }

std::string line_of(char mark, int64_t time) { return mark + std::to_string(time) + '\n'; }

std::string times_folder(const User& user) { return sys::resolve(user.state).real + "/writing"; }
std::string trusted_folder(const User& user) { return sys::resolve(user.state).real + "/trusted"; }

/// The records of `real_path` and of the folders above it. A record is named by its folder's inode
/// number, so it still applies after a rename.
std::vector<sys::Fd> records_around(const User& user, const std::string& real_path) {
  const sys::Fd folder = sys::try_open(AT_FDCWD, times_folder(user), O_RDONLY | O_DIRECTORY);
  std::vector<sys::Fd> records;
  for (std::string path = real_path; folder && path.size() > 1; path = sys::parent_of(path)) {
    const auto info = sys::stat_at(AT_FDCWD, path);
    if (!info) continue;
    if (sys::Fd record = sys::try_open(folder.get(), std::to_string(info->st_ino), O_RDONLY))
      records.push_back(std::move(record));
  }
  return records;
}

bool has_run_at(const sys::Fd& record, int64_t moment) {
  int runs = 0;
  for (const auto& line : sys::split(sys::read_all(record.get(), "state", kMaxTimesSize), '\n')) {
    int64_t time = 0;

    std::from_chars(line.data() + 1, line.data() + line.size(), time);
    if (line.front() == kBegun) {
      if (time <= moment) ++runs;
    } else if (time < moment) {
      runs = line.front() == kEnded ? std::max(runs - 1, 0) : 0;
    }
  }
  return runs > 0;
}

}  // namespace

WriteTimes::WriteTimes(const User& user) : user_(user), outer_(std::exchange(current_run, this)) {}

WriteTimes::~WriteTimes() {
  current_run = outer_;
  end();
  await_tick();
}

void WriteTimes::await_tick() const {
  for (int pause = 0; pause < kMaxTickPauses && !records_.empty(); ++pause) {
    if (earliest_stamp_from_now(records_.front()) > noted_) return;
    std::this_thread::sleep_for(kTickPause);
  }
}

WriteTimes& WriteTimes::of_this_run() { return *current_run; }

void WriteTimes::begin(const std::string& real_path) {
  const auto info = sys::stat_at(AT_FDCWD, real_path);
  if (!info) return;
  const std::string folder = times_folder(user_);
  sys::Fd record = sys::open_at(open_state(user_, folder).get(), std::to_string(info->st_ino),
                                O_RDWR | O_CREAT | O_APPEND, 0600);
  if (::flock(record.get(), LOCK_EX | LOCK_NB) == 0)
    sys::write_all(record.get(), line_of(kAllEnded, latest_stamp_so_far()), folder);
  sys::check(sys::retry([&] { return ::flock(record.get(), LOCK_SH); }), "lock jail's state");
  noted_ = latest_stamp_so_far();
  sys::write_all(record.get(), line_of(kBegun, noted_), folder);
  records_.push_back(std::move(record));
}

void WriteTimes::end() {
  if (std::exchange(has_ended_, true)) return;
  noted_ = latest_stamp_so_far();
  const std::string line = line_of(kEnded, noted_);
  for (const sys::Fd& record : records_) {
    // If this fails, the span stays open until the next run, as that of a killed run does.
    [[maybe_unused]] const ssize_t written = ::write(record.get(), line.data(), line.size());
    ::flock(record.get(), LOCK_UN);
  }
}

bool changed_during_a_run(const User& user, const sys::Resolved& file) {
  sys::Strings paths = {file.real};
  for (const sys::Link& link : file.links) paths.push_back(link.path);
  return std::ranges::any_of(paths, [&](const std::string& path) {
    // No command can set a ctime.
    const auto info = path.starts_with('/') ? sys::stat_at(AT_FDCWD, path) : std::nullopt;
    return info && std::ranges::any_of(records_around(user, path), [&](const sys::Fd& record) {
             return has_run_at(record, nanoseconds(info->st_ctim));
           });
  });
}

bool is_open_to_a_run(const User& user, const std::string& real_path) {
  return std::ranges::any_of(records_around(user, real_path), [](const sys::Fd& record) {
    return ::flock(record.get(), LOCK_EX | LOCK_NB) != 0;
  });
}

bool is_trusted_file(const User& user, const std::string& real_path, const std::string& content) {
  const std::string record = sys::join_path(trusted_folder(user), project_state_name(real_path));
  return sys::read_file_at(AT_FDCWD, record) == "sha256 " + sys::sha256_hex(content);
}

void trust_file(const User& user, const std::string& real_path, const std::string& content) {
  sys::replace_file(open_state(user, trusted_folder(user)).get(), project_state_name(real_path),
                    "sha256 " + sys::sha256_hex(content));
}

bool distrust_file(const User& user, const std::string& real_path) {
  return sys::remove_file(sys::join_path(trusted_folder(user), project_state_name(real_path)));
}

}  // namespace jail::host
