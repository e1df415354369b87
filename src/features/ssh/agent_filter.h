// Judges the command's requests to the ssh agent, which are not trusted. It runs in the proxy
// process.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "features/ssh/known_hosts.h"
#include "net/bytes.h"

namespace jail::ssh {

/// What the user's agent may be used for.
struct Rules {
  std::vector<KnownHost> hosts;
  bool sign_commits = false;
};

constexpr std::string_view kFailure = "\x05";

/// What to do with one request.
struct Ruling {
  /// The answer, if the user's agent is not to be asked.
  std::optional<std::string> answer;
  /// What was refused and what would allow it, for the user; "" if that is of no interest.
  std::string refused;
  std::string fix;
};

/// Judges the requests on one connection to the agent. It does no I/O.
class Filter {
 public:
  explicit Filter(const Rules& rules) : rules_(rules) {}

  /// `request` is without its length. Throws sys::Error if it is malformed or of an unknown kind.
  Ruling judge(std::string_view request);

 private:
  struct Session {
    std::string host_key;
    std::string id;
  };

  Ruling bind(net::ByteReader& request);
  Ruling sign(net::ByteReader& request) const;
  bool is_login(std::string_view data, std::string_view key) const;

  const Rules& rules_;
  std::optional<Session> session_;  ///< Set once a listed server has proved its identity.
  bool barred_ = false;             ///< A binding was refused, so nothing more is signed.
};

}  // namespace jail::ssh
