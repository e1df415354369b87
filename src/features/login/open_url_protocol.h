// What xdg-open inside a jail and the supervisor say to each other: one request, and one reply. The
// command can send any request, so the supervisor trusts none.
#pragma once

#include <string>
#include <variant>

#include "features/login/login_url.h"
#include "sys/error.h"

namespace jail::login {

constexpr const char* kLoginSocket = "/run/jail/login.sock";
/// It has room for a URL that is too long, so that the command is told why that is refused.
constexpr size_t kMaxOpenUrlSize = 2 * kMaxLoginUrlSize;

struct OpenUrl {
  std::string url;
};
struct UrlAccepted {};
/// An error is the reason for refusing.
using OpenUrlReply = std::variant<UrlAccepted, sys::Error>;

}  // namespace jail::login
