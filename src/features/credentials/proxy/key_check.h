// Refuses someone else's credential at a host that takes only the user's own. It runs in the proxy
// process, on the command's request and the server's answer. The supervisor's KeyRing decides, and
// is told only fingerprints.
#pragma once

#include "features/credentials/proxy/presented_keys.h"
#include "features/credentials/proxy/swap.h"
#include "proxy/extension.h"

namespace jail::credentials {

/// Checks the keys in one request, and notes those that its response issues.
class KeyCheck {
 public:
  enum class Reach : uint8_t {
    whole_request,
    /// A login's token endpoint on a host that otherwise takes any key.
    grant_only,
  };

  /// `vault`, `secrets` and the request's permit must outlive it.
  KeyCheck(sys::Loop& loop, const proxy::ServiceLink& vault,
           const std::vector<KnownSecret>& secrets, proxy::Permit& permit)
      : loop_(loop), vault_(vault), secrets_(secrets), permit_(permit) {}

  /// Call this before any placeholder is replaced. `body` is empty if it was not read first. It
  /// waits while the user is being asked, and throws a net::Failure for a stranger's key.
  sys::Task<> admit(const proxy::HttpHead& head, const policy::Request& request,
                    const std::optional<std::string>& body, Reach reach);
  /// One of the user's secrets has been put into the request.
  void note_own_secret() { from_user_ = true; }

  /// These two report what the response hands out, so that later requests may carry it. They do so
  /// only if it is certain to belong to the user's account. Other cookies are removed.
  void see_response(proxy::HttpHead& head);
  void see_body(std::string_view piece, bool last);

 private:
  /// The key that the supervisor has to judge. Empty for a placeholder, unless a jailed command
  /// could have written its secret, which is then returned.
  std::optional<FoundKey> to_judge(const FoundKey& key) const;
  sys::Task<> ask_key_ring(const policy::Request& request, std::vector<PresentedKey> keys);
  void report(const sys::Strings& issued) const;

  sys::Loop& loop_;
  const proxy::ServiceLink& vault_;
  const std::vector<KnownSecret>& secrets_;
  proxy::Permit& permit_;
  bool from_user_ = false;
  bool understood_ = false;  ///< No credential can have gone unnoticed in the request.
  bool is_grant_ = false;
  bool reads_body_ = false;
  std::string sent_;  ///< The request's text. What a server only repeats, it has not issued.
  std::string answer_;
};

}  // namespace jail::credentials
