// Holds the command's HTTP requests to the profile's request rules. It runs in the proxy process.
#pragma once

#include "policy/network.h"
#include "proxy/http/head.h"
#include "proxy/permit.h"

namespace jail::proxy {

struct JudgedRequest {
  policy::Request request;
  std::optional<uint32_t> rule;  ///< The index of the rule that allows it, if its host has any.
};

/// Rewrites `head` so that the server reads it as the rules did. Throws a net::Failure.
JudgedRequest judge_request(const policy::Network& network, Permit& permit, HttpHead& head);

/// "METHOD /path", short and safe to print. The query may hold secrets, and is left out.
std::string describe_request(const policy::Request& request);

}  // namespace jail::proxy
