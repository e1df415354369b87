// Everything that the supervisor and the proxy process say to each other. The proxy trusts what it
// receives. The supervisor does not: the proxy parses hostile bytes, and may have been taken over.
#pragma once

#include <map>
#include <variant>

#include "ipc/codec.h"
#include "net/address.h"
#include "net/company_proxy.h"
#include "policy/origin.h"
#include "policy/request.h"

namespace jail::net::protocol {

/// Names a connection that the supervisor has allowed. Only the supervisor makes these.
using ConnectionId = uint64_t;
using Use = CompanyProxies::Use;

// Requests from the proxy. The comment on each names its answer, if that is not Done.

/// The first request. With a `problem`, the proxy could not confine itself and will exit.
struct Started {
  std::string problem;
};
/// Decide on `target`, and dial it. Opened.
struct Open {
  std::string target;  ///< "host:port".
  Use use;
};
/// Dial the same target again. Upstream.
struct Redial {
  ConnectionId connection;
  Use use;
};
/// These connections have ended.
struct Release {
  std::vector<ConnectionId> connections;
};
/// May a TLS hello or an HTTP request on the connection name this other host? NameVerdict.
struct CheckName {
  ConnectionId connection;
  std::string claimed;
  bool in_tls_hello;
};
/// A DNS query. LookupResult.
struct Lookup {
  enum class Type : uint8_t { a, aaaa, other };
  std::string name;
  Type type;
};
/// For a connection whose requests are inspected. Certificate.
struct GetCertificate {
  ConnectionId connection;
};
/// Log a request. It may be sent only after the answer, as the audit log may be required.
struct RecordRequest {
  ConnectionId connection;
  std::string method;
  std::string path;
  std::optional<uint32_t> rule;  ///< The index of the request rule that allows it.
};
struct RefusedRequest {
  ConnectionId connection;
  std::string method;
  std::string path;
  std::string reason;
};
struct RefusedConnection {
  ConnectionId connection;
  std::string reason;
};
/// A client was dropped because so many connections are open.
struct Overloaded {};
/// `question` is a message of that feature's own table, in the same codec. FeatureAnswer.
struct AskFeature {
  std::string feature;
  ConnectionId connection;
  std::string question;
};
/// Put a question with the answers yes and no to the user. Other connections go on meanwhile, and
/// the question is withdrawn when this one is released. Approval.
struct AskUser {
  ConnectionId connection;
  std::string title;
  std::vector<std::string> lines;
};

using Request =
    std::variant<Started, Open, Redial, Release, CheckName, Lookup, GetCertificate, RecordRequest,
                 RefusedRequest, RefusedConnection, Overloaded, AskFeature, AskUser>;

struct FromProxy {
  uint64_t call;  ///< The Reply repeats it. 0 if no answer is wanted.
  Request request;
};

// Answers from the supervisor.

struct Done {};
/// Any request may get this answer.
struct Problem {
  std::optional<uint16_t> status;  ///< A Failure::Kind, if the client is to be told.
  std::string what;
  std::string fix;
  int code = 0;
};
struct Opened {
  ConnectionId connection = 0;
  bool inspected = false;  ///< The target has request rules or a credential.
  bool checked = false;    ///< Nothing may go there but HTTP requests that have been inspected.
  bool host_port = false;
  Upstream upstream;
};
struct NameVerdict {
  bool allowed = false;
  bool renamed = false;  ///< The connection's target now has the claimed name.
};
struct LookupResult {
  enum class Status : uint8_t { ok, server_failure, no_such_name };
  Status status = Status::ok;
  std::optional<Address> address;
};
/// A server certificate for one host and its key, as DER.
struct Certificate {
  std::string certificate;
  std::string key;
};
struct FeatureAnswer {
  std::string bytes;
  sys::Fd descriptor;
};
struct Approval {
  bool given = false;  ///< False too if nobody could be asked, or nobody answered in time.
};

using Answer = std::variant<Done, Problem, Opened, Upstream, NameVerdict, LookupResult, Certificate,
                            FeatureAnswer, Approval>;

// Messages from the supervisor.

/// The first message. It holds no secret.
struct Settings {
  policy::List<policy::Scope> request_rules;
  policy::Scope checked;  ///< Its hosts are those of policy::Network::checked.
  std::map<std::string, std::string> features;  ///< By name, each feature's encoded settings.
};
struct Reply {
  uint64_t call;
  Answer answer;
};
/// What the clients of a socket speak.
enum class Role : uint8_t { proxy, dns_stream, dns_datagrams };
/// Serve all the clients of a listening or datagram socket.
struct Listen {
  Role role;
  sys::Fd socket;
};
struct ServeClient {
  Role role;
  sys::Fd client;
};
/// A client that connected to the fake address of `target`, and the answer that Open would give for
/// that target.
struct ServeTunnel {
  std::string target;
  sys::Fd client;
  Answer answer;
};
struct ServeFeatureClient {
  std::string feature;
  ConnectionId connection;
  sys::Fd client;
};
/// The authorities that servers are verified against, as DER. Sent before the first Certificate.
struct TrustRoots {
  std::vector<std::string> certificates;
};

using ToProxy =
    std::variant<Settings, Reply, Listen, ServeClient, ServeTunnel, ServeFeatureClient, TrustRoots>;

}  // namespace jail::net::protocol

namespace jail::ipc {

template <>
struct Wire<policy::Endpoint> {
  static std::string pack(const policy::Endpoint& endpoint) { return endpoint.str(); }
  static policy::Endpoint unpack(const std::string& text) {
    auto endpoint = policy::parse_authority(text);
    if (!endpoint) throw_malformed("it names no valid host and port");
    return std::move(*endpoint);
  }
};

template <>
struct Wire<policy::HostPattern> {
  static std::string pack(const policy::HostPattern& pattern) { return pattern.str(); }
  static auto unpack(const std::string& text) { return policy::HostPattern::parse(text); }
};

template <>
struct Wire<net::Address> {
  static std::string pack(const net::Address& address) { return std::string(address.bytes()); }
  static net::Address unpack(const std::string& bytes) { return net::Address::from_bytes(bytes); }
};

}  // namespace jail::ipc
