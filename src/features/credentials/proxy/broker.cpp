#include "features/credentials/proxy/broker.h"

#include <algorithm>
#include <utility>

#include "features/credentials/proxy/bounds.h"
#include "features/credentials/proxy/current_secrets.h"
#include "features/credentials/proxy/json_body.h"
#include "features/credentials/proxy/key_check.h"
#include "features/credentials/proxy/node_race.h"
#include "features/credentials/proxy/oauth.h"
#include "features/credentials/proxy/response_mask.h"
#include "features/credentials/proxy/session_tokens.h"
#include "features/credentials/proxy/sigv4.h"
#include "features/credentials/proxy/swap.h"
#include "proxy/http/request_rules.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::credentials {
namespace {

class RequestBroker final : public proxy::Extension {
 public:
  RequestBroker(sys::Loop& loop, proxy::ServiceLink vault, VaultSettings settings)
      : loop_(loop),
        vault_(std::move(vault)),
        logins_(std::move(settings.logins)),
        own_key_hosts_(std::move(settings.own_key_hosts)) {
    for (SecretInfo& info : settings.secrets) secrets_.push_back({std::move(info)});
  }

  sys::Task<> await_node(const proxy::Permit& permit) override {
    return await_sleeping_jail(loop_, vault_, permit.id());
  }
  sys::Task<> prepare(const proxy::OutgoingRequest& request,
                      proxy::Forwarding& forwarding) override;

 private:
  bool has_secrets_for(const policy::Endpoint& target) const;
  sys::Task<std::unique_ptr<KeyCheck>> check_keys(const proxy::OutgoingRequest& request,
                                                  proxy::Forwarding& forwarding);
  sys::Task<> report(const proxy::Permit& permit, const PlaceholderSwap& swap);
  sys::Task<> sign(const proxy::OutgoingRequest& request, const Destination& destination,
                   PlaceholderSwap& swap, proxy::Forwarding& forwarding);
  sys::Task<> begin_token_exchange(const proxy::OutgoingRequest& request,
                                   proxy::Forwarding& forwarding);

  sys::Loop& loop_;
  proxy::ServiceLink vault_;
  std::vector<KnownSecret> secrets_;
  std::vector<LoginInfo> logins_;
  policy::Scope own_key_hosts_;
  Masks masks_;  // For every secret that this process has had.
  CurrentSecrets current_{loop_, vault_, secrets_, masks_};
  SessionTokens sessions_{secrets_, masks_};
};

sys::Task<> RequestBroker::prepare(const proxy::OutgoingRequest& request,
                                   proxy::Forwarding& forwarding) {
  const policy::Endpoint& target = request.permit.target();
  proxy::HttpHead& head = request.reader.head();
  PlaceholderSwap swap(secrets_);
  if (request.judged == nullptr || (!has_secrets_for(target) && !own_key_hosts_.covers(target))) {
    swap.watch(head);
    co_return co_await report(request.permit, swap);
  }
  // Even a request without a placeholder needs them, as its response could repeat an earlier one.
  co_await current_.fetch(request.permit);
  std::unique_ptr<KeyCheck> check = co_await check_keys(request, forwarding);
  // A secret could not be masked in a compressed response.
  head.set("Accept-Encoding", "identity");
  head.erase("Sec-WebSocket-Extensions");

  const Destination destination{target, *request.judged, request.tls || target.host.is_loopback()};
  const bool swapped_key = swap.swap(head, destination);
  for (const auto& [sent, written] : swap.short_logins()) masks_.add_login(sent, written);
  const bool swapped = sessions_.swap(head, destination) || swapped_key;
  // With Range, the command could fetch an echoed secret in pieces too short to be masked.
  if (swapped) head.erase("Range");
  if (swapped && check) check->note_own_secret();
  auto mask = std::make_unique<ResponseMask>(masks_, request.permit, swapped, std::move(check));
  if (const SecretInfo* key = swapped ? sessions_.traded_at(destination) : nullptr)
    mask->show_first_to([this, key](const std::string& answer) { sessions_.keep(*key, answer); });
  co_await sign(request, destination, swap, forwarding);
  mask->tell_status_to(current_.status_listener(request.permit, swap));
  forwarding.filter = std::move(mask);
  co_await report(request.permit, swap);
  if (destination.confidential) co_await begin_token_exchange(request, forwarding);
}

bool RequestBroker::has_secrets_for(const policy::Endpoint& target) const {
  return std::ranges::any_of(secrets_, [&](auto& secret) { return secret.info.covers(target); }) ||
         std::ranges::any_of(logins_, [&](auto& login) { return login.endpoint.covers(target); }) ||
         sessions_.covers(target);
}

/// Null if any key may go to the request's target.
sys::Task<std::unique_ptr<KeyCheck>> RequestBroker::check_keys(
    const proxy::OutgoingRequest& request, proxy::Forwarding& forwarding) {
  const policy::Endpoint& target = request.permit.target();
  const proxy::HttpHead& head = request.reader.head();
  const bool own_keys_only = own_key_hosts_.covers(target);
  const bool to_login = std::ranges::any_of(logins_, [&](const LoginInfo& login) {
    return login.endpoint.matches(target, *request.judged);
  });
  if (!own_keys_only && !to_login) co_return nullptr;

  const std::string type = sys::lower(sys::join(head.values("Content-Type"), ""));
  const bool is_opaque = head.is_compressed() || type.find("multipart/") != std::string::npos;
  // OAuth lets a form carry the token, and some gateways take a key from the JSON.
  const bool is_form = type.find("urlencoded") != std::string::npos;
  const bool has_fields = is_form || type.find("application/json") != std::string::npos;
  if (is_form && head.is_compressed())
    throw request.permit.refuse(*request.judged, "the keys in a compressed form cannot be checked");
  const bool to_token_endpoint = to_login || sys::lower(request.judged->path).ends_with("/token");
  if (to_token_endpoint && is_opaque) {
    throw request.permit.refuse(*request.judged,
                                "a request for tokens must be a plain form or JSON");
  }
  const uint64_t size =
      request.reader.is_chunked() ? UINT64_MAX : request.reader.length().value_or(0);
  std::optional<std::string> content;  // Set if the text to search differs from the body as sent.
  if (size == 0) content = "";
  if (size > 0 && !is_opaque && (to_token_endpoint || has_fields || size <= kMaxSearchedBody)) {
    const size_t limit = to_token_endpoint ? kMaxTokenMessage : kMaxCheckedBody;
    co_await forwarding.hold_body(request.reader, limit);
  } else if (size > 0) {
    // Many servers read JSON whatever its type says.
    const bool is_json = co_await may_be_json(request, forwarding);
    if (is_json) co_await forwarding.hold_body(request.reader, kMaxCheckedBody);
    if (is_json && head.is_compressed()) content = decompressed_body(request, forwarding);
  }

  auto check = std::make_unique<KeyCheck>(loop_, vault_, secrets_, request.permit);
  const auto reach = own_keys_only ? KeyCheck::Reach::whole_request : KeyCheck::Reach::grant_only;
  const std::optional<std::string>& body = content ? content : forwarding.body;
  co_await check->admit(head, *request.judged, body, reach);
  if (!own_keys_only) check.reset();
  co_return check;
}

// The request waits for this, since what a required audit log cannot record must not happen.
sys::Task<> RequestBroker::report(const proxy::Permit& permit, const PlaceholderSwap& swap) {
  for (const auto& note : swap.notes()) {
    const VaultQuestion question = NoteUnswapped{note.first, note.second};
    co_await vault_.ask(permit.id(), question);
  }
}

sys::Task<> RequestBroker::begin_token_exchange(const proxy::OutgoingRequest& request,
                                                proxy::Forwarding& forwarding) {
  for (uint32_t login = 0; login < logins_.size(); ++login) {
    if (!logins_[login].endpoint.matches(request.permit.target(), *request.judged)) continue;
    co_await forwarding.hold_body(request.reader, kMaxTokenMessage);
    auto recognised = TokenRequest::recognise(logins_[login], request.reader.head(),
                                              forwarding.body.value_or(""));
    if (!recognised) continue;
    const TokenExchange::Shared shared{loop_, vault_, logins_, masks_};
    auto exchange =
        std::make_unique<TokenExchange>(shared, request.permit.id(), login, std::move(*recognised));
    co_await exchange->lock();
    forwarding.custom_exchange = std::move(exchange);
    break;
  }
}

sys::Task<> RequestBroker::sign(const proxy::OutgoingRequest& request,
                                const Destination& destination, PlaceholderSwap& swap,
                                proxy::Forwarding& forwarding) {
  proxy::HttpHead& head = request.reader.head();
  const auto claim = sigv4::Claim::of(head);
  if (!claim) co_return;
  const KnownSecret* signer = nullptr;
  const KnownSecret* named = nullptr;
  sys::Strings services;
  for (const KnownSecret& secret : secrets_) {
    if (!secret.info.signs || secret.info.placeholder != claim->key_id) continue;
    named = &secret;
    for (const policy::Scope& scope : secret.info.scopes) {
      if (!destination.confidential || !scope.matches(destination.target, destination.request))
        continue;
      // Entries add to each other's services only where they hold the same key.
      if (signer != nullptr && signer->value != secret.value) services.clear();
      signer = &secret;
      services.insert(services.end(), scope.aws_services.begin(), scope.aws_services.end());
    }
  }
  if (signer == nullptr) {
    if (named != nullptr) {
      swap.note(*named, "it is not for " + proxy::describe_request(destination.request));
    }
    co_return;
  }

  // S3's clients state the body's hash, so an object of any size can pass unread.
  std::string hash = sys::join(head.values("X-Amz-Content-Sha256"), ",");
  if (hash.starts_with("STREAMING-AWS4")) {
    throw request.permit.refuse(destination.request,
                                "jail cannot sign a body chunk by chunk; turn off the "
                                "client's chunked encoding or payload signing");
  }
  if (hash.empty() || !sys::contains(services, claim->service)) {
    co_await forwarding.hold_body(request.reader, kMaxSignedBody);
  }
  const std::string_view body = forwarding.body ? std::string_view(*forwarding.body) : "";
  if (!sigv4::is_listed(services, *claim, head, destination.request, body)) {
    throw request.permit.refuse(
        destination.request,
        sys::format("the aws_services of {} do not cover this request to {}", signer->info.name,
                    sys::printable(claim->service.substr(0, 60))));
  }
  if (hash.empty()) hash = sys::sha256_hex(body);
  swap.note_use(*signer);
  sigv4::sign(head, destination.request, *claim, signing_key_in(signer->value.value_or("")), hash);
}

std::unique_ptr<proxy::Extension> start_request_broker(sys::Loop& loop, proxy::ServiceLink vault,
                                                       std::string settings) {
  return std::make_unique<RequestBroker>(loop, std::move(vault),
                                         ipc::decode<VaultSettings>({std::move(settings)}));
}

}  // namespace

const proxy::ExtensionHook kRequestBroker{kExtensionName, start_request_broker};

}  // namespace jail::credentials
