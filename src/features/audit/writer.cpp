#include "features/audit/writer.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include <bit>

#include "sys/files.h"
#include "sys/format.h"

namespace jail::audit {
namespace {

constexpr size_t kMaxForSyslogSize = 7900;  // rsyslog cuts a message at 8 KiB.
constexpr timeval kSyslogTimeout{1, 0};

}  // namespace

void Writer::copy_to_syslog(const std::string& socket, const std::string& session) {
  sys::Fd fd = sys::own(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket");
  sockaddr_un address{.sun_family = AF_UNIX};
  socket.copy(address.sun_path, sizeof address.sun_path - 1);
  sys::check(::connect(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
             "reach syslog at", socket);
  ::setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &kSyslogTimeout, sizeof kSyslogTimeout);
  syslog_ = std::move(fd);
  syslog_prefix_ = sys::format("<{}>jail[{}]: {} ", LOG_AUTHPRIV | LOG_INFO, ::getpid(), session);
}

void Writer::send_to_syslog(std::string_view line, std::string_view kind) {
  std::string message = syslog_prefix_;
  if (line.size() <= kMaxForSyslogSize) {
    message += line.substr(0, line.size() - 1);
  } else {
    message += sys::format(R"({{"seq":{},"event":"{}","abridged":true,"hash":"{}"}})",
                           chain_.size(), kind, chain_.head());
  }
  // A syslog that has been stuck once is not waited for again.
  const int flags = MSG_NOSIGNAL | (missed_by_syslog_ > 0 ? MSG_DONTWAIT : 0);
  if (sys::retry([&] { return ::send(syslog_.get(), message.data(), message.size(), flags); }) < 0)
    ++missed_by_syslog_;
}

size_t Writer::write(const Fields& event) {
  Chain next = chain_;
  const std::string line = next.extend(event);
  sys::write_all(file_.get(), line, "the audit log");
  chain_ = std::move(next);
  if (syslog_) send_to_syslog(line, kind_of(event));
  return line.size();
}

void Writer::write_count(std::string_view kind, const Tally& tally) {
  write(Event("dropped").text("kind", kind).number("count", tally.dropped));
}

void Writer::record(const Fields& event) {
  const std::string_view kind = kind_of(event);
  Tally& tally = tallies_[std::string(kind)];
  // The second half of the budget is kept for events that differ from each other, so that a command
  // cannot hide one action by repeating another.
  if (tally.bytes < budget_ / 2 ||
      (tally.bytes < budget_ && tally.seen.insert(std::hash<std::string>()(event.json())).second)) {
    tally.bytes += write(event);
  } else if (std::has_single_bit(static_cast<uint64_t>(++tally.dropped))) {
    write_count(kind, tally);
  }
}

void Writer::close(const Fields& event) {
  for (const auto& [kind, tally] : tallies_) {
    if (std::popcount(static_cast<uint64_t>(tally.dropped)) > 1) write_count(kind, tally);
  }
  write(event);
}

}  // namespace jail::audit
