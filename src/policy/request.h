// Normalises the method and path of an HTTP request, and matches them against rules. The proxy runs
// this on untrusted requests from the command; the supervisor builds the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/host.h"
#include "sys/text.h"

namespace jail::policy {

/// The method and target of an HTTP request, in the form that is both checked and forwarded.
struct Request {
  /// Resolves "." and "..". Empty if servers would disagree on where the path leads.
  static std::optional<Request> parse(std::string method, std::string_view target);

  sys::Strings methods;  ///< From the request line, then from method-override headers.
  std::string path;
  std::string query;  ///< With its question mark.

  // Servers split a path in two ways, so a pattern has to hold for both.
  sys::Strings strict;   ///< Split at slashes, then percent-decoded.
  sys::Strings lenient;  ///< Decoded twice, split at / and \, and without ";parameters".

  bool only_queries = false;  ///< Its body has been read, and is GraphQL without a mutation.
};

/// A set of requests: what a rule lets through, or where a credential is used.
struct Scope {
  /// `mutation` stands for every request that has not been shown to hold only queries.
  enum class Graphql : uint8_t { any, query, mutation };

  std::vector<HostPattern> hosts;  ///< Without a port: every port.
  sys::Strings methods;            ///< Empty for all, as are `paths` and `headers`.
  sys::Strings paths;
  sys::Strings except;              ///< Paths that are left out, whatever their case.
  bool is_orgs = false;             ///< For a rule: a profile of the org policy has set it.
  sys::Strings headers;             ///< Those that may carry the credential, in lower case.
  sys::Strings aws_services;        ///< "SERVICE" or "SERVICE:ACTION", for a key that signs.
  std::vector<HostPattern> spared;  ///< Excluded from `hosts`.
  Graphql graphql = Graphql::any;
  bool asks = false;  ///< For a rule: a request that matches waits for the user's answer.

  bool covers(const Endpoint& target) const;
  bool matches(const Endpoint& target, const Request& request) const;
  /// For people: "GET,HEAD example.com /v1/**".
  std::string str() const;
};

}  // namespace jail::policy
