#include "features/audit/syslog.h"

#include <sys/socket.h>
#include <syslog.h>

#include <thread>

#include "sys/error.h"
#include "sys/format.h"
#include "sys/unix_socket.h"

namespace jail::audit {
namespace {

constexpr size_t kMaxMessageSize = 7900;  // rsyslog cuts a message at 8 KiB.
constexpr size_t kMaxPartSize = 7600;     // This leaves room for a part's other members.

/// Pieces of an ASCII line that each take at most kMaxPartSize bytes as a JSON string.
std::vector<std::string_view> parts_of(std::string_view line) {
  std::vector<std::string_view> parts;
  while (!line.empty()) {
    size_t length = 0;
    for (size_t size = 0; length < line.size() && size + 2 <= kMaxPartSize; ++length)
      size += line[length] == '"' || line[length] == '\\' ? 2 : 1;
    parts.push_back(line.substr(0, length));
    line.remove_prefix(length);
  }
  return parts;
}

}  // namespace

Syslog::Syslog(std::string socket, const std::string& session, bool is_required)
    : path_(std::move(socket)),
      prefix_(sys::format("<{}>jail[{}]: {} ", LOG_AUTHPRIV | LOG_INFO, ::getpid(), session)),
      is_required_(is_required),
      socket_(sys::own(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket")) {
  if (!connect()) sys::throw_errno("reach syslog at", path_);
  const timeval timeout{is_required ? 5 : 1, 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

bool Syslog::connect() { return sys::connect_unix(socket_.get(), path_) == 0; }

bool Syslog::send_message(std::string_view json) {
  constexpr std::chrono::milliseconds kPause{100};
  const std::string message = prefix_ + std::string(json);
  // A syslog that has failed once is not waited for again.
  const int flags = MSG_NOSIGNAL | (missed_ > 0 ? MSG_DONTWAIT : 0);
  const auto attempt = [&] {
    return sys::retry([&] { return ::send(socket_.get(), message.data(), message.size(), flags); });
  };
  if (attempt() >= 0) return true;
  if (errno == EAGAIN) return false;
  // One that has been restarted has a new socket at the same path.
  for (int pauses = is_required_ && missed_ == 0 ? 20 : 0; !connect(); --pauses) {
    if (pauses == 0) return false;
    std::this_thread::sleep_for(kPause);
  }
  return attempt() >= 0;
}

void Syslog::send(std::string_view line, std::string_view kind, const Chain& chain) {
  if (line.size() <= kMaxMessageSize) {
    if (!send_message(line)) ++missed_;
    return;
  }
  const std::vector<std::string_view> parts = parts_of(line);
  int64_t number = 0;
  for (const std::string_view text : parts) {
    Fields part;
    part.number("seq", static_cast<int64_t>(chain.size())).text("event", kind);
    part.number("part", ++number).number("parts", static_cast<int64_t>(parts.size()));
    if (!send_message("{" + part.text("text", text).text("hash", chain.head()).json() + "}")) {
      ++missed_;
      return;
    }
  }
}

}  // namespace jail::audit
