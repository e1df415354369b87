#pragma once

#include "net/context.h"
#include "net/fake_ips.h"

namespace jail::proxy {

/// The jail's name server, on UDP and TCP. It answers from the rules alone, so no query leaves.
class Resolver {
 public:
  Resolver(net::Context& context, net::FakeIps& fake_ips);

 private:
  /// Empty for a packet that deserves no answer.
  std::string answer(std::string_view packet);
  void serve_datagrams();
  sys::Task<> serve_stream(net::Socket& client);
  sys::Task<bool> serve_one(net::Socket& client);

  net::Context& context_;
  net::FakeIps& fake_ips_;
  sys::Fd datagrams_;
  std::optional<sys::Watch> watch_;
  net::Opening streams_;
};

}  // namespace jail::proxy
