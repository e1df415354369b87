// What `jail host-run` inside a jail and the supervisor say to each other: one request, then the
// host command's output, and last its exit code or the reason why it was not run. The command can
// send any request, so the supervisor trusts none.
#pragma once

#include <string>
#include <variant>

#include "sys/error.h"

namespace jail::approvals::host_run {

constexpr const char* kSocket = "/run/jail/host.sock";
constexpr size_t kMaxRequestSize = 4096;

struct Request {
  std::string name;
};

struct Output {
  bool is_stderr;
  std::string bytes;
};
struct Exited {
  int code;
};
using Reply = std::variant<Output, Exited, sys::Error>;

}  // namespace jail::approvals::host_run
