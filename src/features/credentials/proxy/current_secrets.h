// Gets from the vault the secrets that a request needs, and tells it when a server refuses one that
// can be renewed. It runs in the proxy process.
#pragma once

#include "features/credentials/proxy/mask.h"
#include "features/credentials/proxy/sigv4.h"
#include "features/credentials/proxy/swap.h"
#include "proxy/extension.h"

namespace jail::credentials {

/// `lines` is the value of a secret that signs.
sigv4::Key signing_key_in(const std::string& lines);

class CurrentSecrets {
 public:
  /// Each argument must outlive it.
  CurrentSecrets(sys::Loop& loop, const proxy::ServiceLink& vault,
                 std::vector<KnownSecret>& secrets, Masks& masks)
      : loop_(loop), vault_(vault), secrets_(secrets), masks_(masks) {}

  /// Fills in and masks the secrets for the permit's target. Waits for one that is being renewed.
  sys::Task<> fetch(const proxy::Permit& permit);
  /// What to call with the status of the response to the request that `swap` has worked on.
  std::function<void(int)> status_listener(const proxy::Permit& permit,
                                           const PlaceholderSwap& swap) const;

 private:
  void keep(KnownSecret& secret, const SecretValue& given);

  sys::Loop& loop_;
  const proxy::ServiceLink& vault_;
  std::vector<KnownSecret>& secrets_;
  Masks& masks_;
};

}  // namespace jail::credentials
