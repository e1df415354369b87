#include "features/changes/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "sys/format.h"

namespace jail::changes {

using namespace std::chrono_literals;

ProgressBar::ProgressBar(std::string work, bool quiet)
    : work_(std::move(work)),
      wanted_(!quiet && ::isatty(STDERR_FILENO) != 0),
      next_(std::chrono::steady_clock::now() + 500ms) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

undo::Progress ProgressBar::progress() {
  if (!wanted_) return {};
  return [this](double share) { draw(share); };
}

void ProgressBar::draw(double share) {
  constexpr size_t kWidth = 20;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  next_ = now + 100ms;
  drawn_ = true;
  const auto percent = static_cast<size_t>(std::clamp(share, 0.0, 1.0) * 100);
  const std::string bar(percent * kWidth / 100, '#');
  std::fputs(sys::format("\rjail: {} [{:{}}] {}%\033[K", work_, bar, kWidth, percent).c_str(),
             stderr);
}

}  // namespace jail::changes
