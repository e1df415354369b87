// Holds the command's HTTP requests to the profile's request rules. It runs in the proxy process.
#pragma once

#include "policy/network.h"
#include "proxy/extension.h"

namespace jail::proxy {

struct JudgedRequest {
  policy::Request request;
  std::optional<uint32_t> rule;  ///< The index of the rule that allows it, if its host has any.
  bool asks = false;             ///< That rule wants the user's answer first.
};

/// Rewrites the head so that the server reads it as the rules did, and reads the body if a rule
/// depends on that. Throws a net::Failure.
sys::Task<JudgedRequest> judge_request(const policy::Network& network, Permit& permit,
                                       HttpReader& reader, Forwarding& forwarding);

/// The names of the mutations in a GraphQL request, whose body this reads into `forwarding`. Throws
/// a GraphqlError if they cannot be told, or a net::Failure.
sys::Task<sys::Strings> read_mutations(const policy::Request& request, HttpReader& reader,
                                       Forwarding& forwarding);

/// "METHOD /path", short and safe to print. The query may hold secrets, and is left out.
std::string describe_request(const policy::Request& request);

}  // namespace jail::proxy
