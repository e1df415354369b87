#include "features/secret_files/live_ignores.h"

#include <fcntl.h>

#include "git/ignore_list.h"
#include "sys/files.h"

namespace jail::secret_files {

void LiveIgnores::add(const std::string& path, const std::string& root) {
  if (!list_) {
    list_ = sys::try_open(run_folder_, git::kIgnoreList, O_WRONLY | O_APPEND | O_NONBLOCK);
    if (!list_ || !S_ISREG(sys::stat_of(list_.get()).st_mode)) return list_.reset();
    size_at_start_ = sys::stat_of(list_.get()).st_size;
  }
  if (!lines_.contains(path)) append(lines_[path] = git::ignore_line(path, root));
}

void LiveIgnores::remove(const std::string& path) {
  if (lines_.erase(path) == 0) return;
  std::string text;
  for (const auto& line : lines_) text += line.second;
  if (::ftruncate(list_.get(), size_at_start_) == 0) append(text);
}

void LiveIgnores::append(const std::string& text) const {
  std::ignore = ::write(list_.get(), text.data(), text.size());
}

}  // namespace jail::secret_files
