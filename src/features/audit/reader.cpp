#include "features/audit/reader.h"

#include <fcntl.h>

#include <array>

#include "features/audit/store.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::audit {
namespace {

/// Looks for "event", the third member of a record. No value can imitate it, as quotes in values
/// are escaped.
bool is_exit(std::string_view line) {
  return line.substr(0, 100).find(R"(Z","event":"exit")") != std::string_view::npos;
}

}  // namespace

const char* Integrity::name() const {
  constexpr std::array kNames = {"intact", "live", "unfinished", "torn", "broken"};
  return kNames.at(static_cast<size_t>(state));
}

Reader::Reader(const std::string& path)
    : path_(path), file_(sys::own(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "open", path)) {}

std::optional<std::string> Reader::next() {
  size_t end = buffer_.find('\n', offset_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(offset_, 0));
    if (buffer_.size() > sys::kMaxTextFileSize)
      throw sys::Error(path_ + " is not an audit log: its lines are too long",
                       "list this project's logs with: jail log --list");
    // Test this before the read. If the log was not live then, the read sees all that will ever be
    // in it.
    live_ = is_live(file_.get());
    std::array<char, 65536> piece;
    const ssize_t size = sys::check(::read(file_.get(), piece.data(), piece.size()), "read", path_);
    if (size == 0) return {};
    buffer_.append(piece.data(), size);
    end = buffer_.find('\n', buffer_.size() - size);
  }
  std::string line = buffer_.substr(offset_, end - offset_);
  offset_ = end + 1;
  ++lines_;
  if (fault_.empty()) {
    const std::string problem = ended_ ? "it comes after the exit record" : chain_.follow(line);
    if (!problem.empty()) fault_ = sys::format("line {}: {}", lines_, problem);
    ended_ = is_exit(line);
  }
  return line;
}

Integrity Reader::integrity() const {
  using State = Integrity::State;
  const auto result = [&](State state, std::string detail) {
    return Integrity{state, std::move(detail), chain_.size(), chain_.head()};
  };
  const std::string held = sys::format("{} record{}", chain_.size(), chain_.size() == 1 ? "" : "s");
  if (!fault_.empty()) return result(State::broken, fault_);
  if (ended_ && buffer_.empty()) return result(State::intact, held);
  if (ended_) return result(State::broken, "there is text after the exit record");
  if (live_) return result(State::live, held + " so far; the session is still running");
  if (!buffer_.empty()) {
    return result(State::torn,
                  sys::format("the last line is torn, as a crash or a full disk leaves it; the {} "
                              "before it verified",
                              held));
  }
  return result(State::unfinished,
                held +
                    " verified, but the exit record is missing: jail was killed, or the tail "
                    "was cut");
}

}  // namespace jail::audit
