#include "features/credentials/proxy/broker.h"

#include <algorithm>

#include "net/bounds.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::credentials {
namespace {

using policy::Endpoint;

std::vector<policy::HostPattern> names_of(const policy::Network& rules, const Vault& vault,
                                          const std::vector<TokenEndpoint>& token_endpoints) {
  std::vector<policy::HostPattern> names;
  const auto add = [&](const policy::Scope& scope) {
    names.insert(names.end(), scope.hosts.begin(), scope.hosts.end());
  };
  for (const auto& rule : rules.rules) add(rule.value);
  for (const auto& secret : vault.secrets()) std::ranges::for_each(secret.scopes, add);
  for (const auto& endpoint : token_endpoints) add(endpoint.scope);
  return names;
}

}  // namespace

RequestBroker::RequestBroker(const policy::Network& rules, std::shared_ptr<Vault> vault,
                             std::vector<TokenEndpoint> token_endpoints,
                             const sys::Strings& ca_files)
    : rules_(rules),
      vault_(std::move(vault)),
      token_endpoints_(std::move(token_endpoints)),
      authority_(names_of(rules, *vault_, token_endpoints_)),
      trust_(ca_files) {}

bool RequestBroker::has_secrets(const Endpoint& target) const {
  return vault_->covers(target) || std::ranges::any_of(token_endpoints_, [&](const auto& endpoint) {
           return endpoint.scope.covers(target);
         });
}

bool RequestBroker::inspects(const Endpoint& target) const {
  return rules_.has_rules(target) || has_secrets(target);
}

policy::Request RequestBroker::check(net::Gate& gate, proxy::HttpHead& head,
                                     const Endpoint& target) const {
  auto request = policy::Request::parse(head.method, head.target);
  if (!request) {
    throw gate.refuse_request(
        target, {{head.method}, head.target.substr(0, head.target.find_first_of("?#"))},
        "a request's path could be read in two ways");
  }
  head.target = request->path + request->query;
  // Web frameworks let these stand in for the request line.
  for (const char* name : {"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"}) {
    for (auto& method : head.values(name)) request->methods.push_back(std::move(method));
  }
  for (const char* name : {"X-Original-URL", "X-Rewrite-URL", "X-Forwarded-Host"}) head.erase(name);
  // What follows any other upgrade could be more requests.
  if (head.tokens("Upgrade") != sys::Strings{"websocket"}) head.erase("Upgrade");
  if (!rules_.admits(target, *request)) {
    throw gate.refuse_request(target, *request, "no rule allows " + describe(*request));
  }
  return std::move(*request);
}

sys::Task<> RequestBroker::admit(net::Gate& gate, proxy::HttpReader& reader,
                                 const net::Permit& permit, bool tls, Passage& passage) {
  const Endpoint& target = permit.target;
  proxy::HttpHead& head = reader.head();
  if (!inspects(target)) co_return vault_->watch(head, target, gate.observer());
  const policy::Request request = check(gate, head, target);
  if (has_secrets(target)) {
    const Destination destination{target, request, tls || target.host.is_loopback(),
                                  gate.observer()};
    co_await add_secrets(gate, reader, destination, passage);
  } else {
    vault_->watch(head, target, gate.observer());
  }
  gate.pass_request(permit, request);
}

sys::Task<> RequestBroker::add_secrets(net::Gate& gate, proxy::HttpReader& reader,
                                       const Destination& destination, Passage& passage) {
  proxy::HttpHead& head = reader.head();
  // No secret can be found in what is compressed.
  passage.masks = &vault_->masks();
  head.set("Accept-Encoding", "identity");
  head.erase("Sec-WebSocket-Extensions");

  passage.carries_secret = vault_->swap(head, destination);
  // Nor in an echo that is fetched a few bytes at a time.
  if (passage.carries_secret) head.erase("Range");
  co_await sign(gate, reader, destination, passage);

  for (const TokenEndpoint& endpoint : token_endpoints_) {
    if (passage.tokens || !destination.confidential ||
        !endpoint.scope.matches(destination.target, destination.request)) {
      continue;
    }
    co_await hold_body(reader, net::kMaxTokenMessage, passage);
    passage.tokens = TokenExchange::recognise(*endpoint.store, head, passage.body.value_or(""));
  }
}

sys::Task<> RequestBroker::hold_body(proxy::HttpReader& reader, size_t limit, Passage& passage) {
  if (passage.body) co_return;
  proxy::HttpHead& head = reader.head();
  const size_t share = std::min<uint64_t>(reader.length().value_or(limit), limit);
  if (held_bytes_ + share > net::kMaxHeldBytes) {
    throw net::Failure(net::Failure::Kind::upstream, "too many large requests at once",
                       "try again");
  }
  held_bytes_ += share;
  passage.memory = std::shared_ptr<void>(this, [this, share](void*) { held_bytes_ -= share; });
  if (!head.values("Expect").empty()) {
    head.erase("Expect");
    co_await reader.source().write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  std::string body = co_await reader.collect(limit);
  if (!reader.length()) {
    head.erase("Transfer-Encoding");
    head.set("Content-Length", std::to_string(body.size()));
  }
  passage.body = std::move(body);
}

sys::Task<> RequestBroker::sign(net::Gate& gate, proxy::HttpReader& reader,
                                const Destination& destination, Passage& passage) {
  proxy::HttpHead& head = reader.head();
  const auto claim = sigv4::Claim::of(head);
  if (!claim) co_return;
  const Secret* signer = nullptr;
  const Secret* named = nullptr;
  sys::Strings services;
  for (const Secret& secret : vault_->secrets()) {
    if (!secret.signing_key || secret.placeholder != claim->key_id) continue;
    named = &secret;
    for (const policy::Scope& scope : secret.scopes) {
      if (!destination.confidential || !scope.matches(destination.target, destination.request))
        continue;
      // Entries add to each other's services only where they hold the same key.
      if (signer != nullptr && signer->value() != secret.value()) services.clear();
      signer = &secret;
      services.insert(services.end(), scope.aws_services.begin(), scope.aws_services.end());
    }
  }
  if (signer == nullptr || !signer->signing_key) {
    if (named != nullptr) {
      vault_->note(*named, destination.target, "it is not for " + describe(destination.request),
                   destination.observer);
    }
    co_return;
  }
  const sigv4::Key& key = *signer->signing_key;

  // S3's clients state the body's hash, so an object of any size can pass unread.
  std::string hash = sys::join(head.values("X-Amz-Content-Sha256"), ",");
  if (hash.starts_with("STREAMING-AWS4")) {
    throw gate.refuse_request(destination.target, destination.request,
                              "jail cannot sign a body chunk by chunk; turn off the "
                              "client's chunked encoding or payload signing");
  }
  if (hash.empty() || !sys::contains(services, claim->service)) {
    co_await hold_body(reader, net::kMaxSignedBody, passage);
  }
  const std::string_view body = passage.body ? std::string_view(*passage.body) : "";
  if (!sigv4::is_listed(services, *claim, head, destination.request, body)) {
    throw gate.refuse_request(
        destination.target, destination.request,
        sys::format("the aws_services of {} do not cover this request to {}", signer->name,
                    sys::printable(claim->service.substr(0, 60))));
  }
  if (hash.empty()) hash = sys::sha256_hex(body);
  sigv4::sign(head, destination.request, *claim, key, hash);
}

}  // namespace jail::credentials
