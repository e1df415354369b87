// The part of LiveJudge that follows the files which the command writes itself.
#include "features/secret_files/live_judge.h"

#include <algorithm>

#include "sys/files.h"

namespace jail::secret_files {
namespace {

constexpr std::chrono::milliseconds kFirstCloseCheck{1};

}  // namespace

/// Without a watch, no event says when the command has closed a file. Until that is known, a change
/// of the user's would pass for the command's.
void LiveJudge::await_closes() {
  const sys::Strings written = authors_.take_written();
  const auto now = Clock::now();
  const bool is_all_watched = folders_.due() == Clock::time_point::max();
  if (is_all_watched ? unclosed_.empty() : written.empty() && now < next_close_check_) return;
  if (!written.empty()) close_check_delay_ = kFirstCloseCheck;
  std::ranges::copy_if(written, std::inserter(unclosed_, unclosed_.end()),
                       [&](const std::string& path) {
                         return authors_.is_open(path) && name_of(path) != Classifier::Name::plain;
                       });
  std::erase_if(unclosed_, [&](const std::string& path) {
    if (!authors_.is_open(path)) return true;
    const sys::Fd file = folders_.open(path, O_PATH | O_NOFOLLOW);
    if (!file || !S_ISREG(sys::stat_of(file.get()).st_mode)) return true;
    visit(path);
    return is_all_watched || !authors_.is_open(path);
  });
  next_close_check_ = unclosed_.empty() ? Clock::time_point::max() : now + close_check_delay_;
  close_check_delay_ = std::min<Clock::duration>(2 * close_check_delay_, kRetryTime);
}

void LiveJudge::finish() {
  if (has_shown_new_) return;
  authors_.catch_up();
  sys::Strings made;
  std::map<std::string, bool> known;
  for (const auto& path : authors_.paths()) {
    if (name_of(path) == Classifier::Name::plain || hidden_.contains(path) ||
        lies_in_skipped(path, known))
      continue;
    const sys::Fd file = folders_.open(path, kToRead);
    if (!file) continue;
    const struct stat info = sys::stat_of(file.get());
    if (S_ISREG(info.st_mode) &&
        tree_of(path).classifier.judge_content(path, name_of(path), file.get()) &&
        authors_.is_commands_file(path, file.get(), info))
      made.push_back(path);
  }
  secrets_->remember_made(plan_, made);
}

}  // namespace jail::secret_files
