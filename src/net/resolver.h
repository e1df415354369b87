#pragma once

#include "net/context.h"
#include "net/fake_ips.h"

namespace jail::net {

/// The jail's name server, on UDP and TCP. It answers from the rules alone, so no query leaves.
class Resolver {
 public:
  Resolver(Context& context, FakeIps& fake_ips);

 private:
  /// Empty for a packet that deserves no answer.
  std::string answer(std::string_view packet);
  void serve_datagrams();
  sys::Task<> serve_stream(Socket& client);
  sys::Task<bool> serve_one(Socket& client);

  Context& context_;
  FakeIps& fake_ips_;
  sys::Fd datagrams_;
  std::optional<sys::Watch> watch_;
  Opening streams_;
};

}  // namespace jail::net
