// How a feature takes part in the proxy process. An extension runs there, confined, and parses
// hostile bytes. Whatever else it needs it asks of its half in the supervisor
// (net/proxy_service.h).
#pragma once

#include <memory>

#include "proxy/http/reader.h"
#include "proxy/http/response_filter.h"
#include "proxy/permit.h"

namespace jail::proxy {

/// Carries an extension's questions to the same feature's net::ProxyService.
class ServiceLink {
 public:
  ServiceLink(SupervisorLink& link, std::string feature)
      : link_(link), feature_(std::move(feature)) {}

  /// `question` is of the type that the service decodes. Throws what the service throws.
  template <class Question>
  sys::Task<protocol::FeatureAnswer> ask(protocol::ConnectionId connection,
                                         const Question& question) const {
    return link_.ask<protocol::FeatureAnswer>(
        protocol::AskFeature{feature_, connection, ipc::encode(question).bytes});
  }
  /// As ask(), without waiting for the answer.
  template <class Question>
  void tell(protocol::ConnectionId connection, const Question& question) const {
    link_.tell(protocol::AskFeature{feature_, connection, ipc::encode(question).bytes});
  }
  /// As SupervisorLink::ask_user().
  sys::Task<bool> ask_user(protocol::AskUser question, net::Stream& client) const {
    return link_.ask_user(std::move(question), client);
  }

 private:
  SupervisorLink& link_;
  std::string feature_;
};

/// Lets an extension talk to the server itself, in place of an HttpExchange.
class CustomExchange {
 public:
  virtual ~CustomExchange() = default;
  /// Returns the whole response, after which the client's connection ends. Throws a net::Failure.
  virtual sys::Task<std::string> run(HttpHead head, net::Stream& server) = 0;
};

/// How one request is to be forwarded. The request rules and the extensions fill it in.
struct Forwarding {
  std::optional<std::string> body;  ///< Set if it had to be read first.
  std::shared_ptr<size_t> memory;   ///< Accounts for `body`.
  std::unique_ptr<ResponseFilter> filter;
  std::unique_ptr<CustomExchange> custom_exchange;
  /// If it is set, the request is not sent. The client gets this, and its connection ends.
  std::optional<std::string> response;

  /// Reads the whole body into `body`, unless it is there. Throws a net::Failure if it is longer
  /// than `limit`, or if the bodies that are held already leave no room.
  sys::Task<> hold_body(HttpReader& reader, size_t limit);
  /// Sets the size that `memory` accounts for. Throws a net::Failure if there is no room.
  void reserve(size_t size);
};

/// An HTTP request whose head has been read. If it is inspected, none of it has been sent yet.
struct OutgoingRequest {
  HttpReader& reader;
  Permit& permit;
  const policy::Request* judged;  ///< As the request rules saw it. Null unless it is inspected.
  bool tls;                       ///< It will go over verified TLS.
  /// Sends a request of the extension's own to the same server, and returns that connection.
  std::function<sys::Task<std::unique_ptr<net::Stream>>(HttpHead head, std::string body)> send;
};

class Extension {
 public:
  virtual ~Extension() = default;

  /// May delay the answer to a TLS hello that could be Node's, which fails if it comes too soon.
  virtual sys::Task<> await_node(const Permit& /*permit*/) { co_return; }
  /// Sees each request that the rules allow, and may rewrite its head. Throws a net::Failure.
  virtual sys::Task<> prepare(const OutgoingRequest& /*request*/, Forwarding& /*forwarding*/) {
    co_return;
  }
  /// Serves one client of the socket that the feature gave to net::Egress::serve_feature().
  virtual sys::Task<> serve(net::Socket& /*client*/, protocol::ConnectionId /*connection*/) {
    co_return;
  }
};

/// What a feature puts in its row of the table of features.
struct ExtensionHook {
  /// The name that the feature gives to net::Egress::add_service().
  const char* name;
  /// Called in each new proxy of a run that has that service, with the service's settings.
  std::unique_ptr<Extension> (*start)(sys::Loop& loop, ServiceLink service, std::string settings);
};

}  // namespace jail::proxy
