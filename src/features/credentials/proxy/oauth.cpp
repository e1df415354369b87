#include "features/credentials/proxy/oauth.h"

#include <nlohmann/json.hpp>

#include "features/credentials/proxy/form.h"
#include "net/bounds.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

using Json = nlohmann::json;

constexpr std::chrono::milliseconds kLockPause{25};

Json parse_object(const std::string& text) {
  // The library copies and prints by recursion.
  const auto shallow = [](int depth, Json::parse_event_t, Json&) { return depth < 32; };
  Json value = Json::parse(text, shallow, false);
  return value.is_object() ? value : Json();
}

[[noreturn]] void fail(const std::string& problem, std::string fix = {}) {
  throw net::Failure(net::Failure::Kind::upstream, "cannot renew the login: " + problem,
                     std::move(fix));
}

}  // namespace

std::optional<TokenExchange> TokenExchange::recognise(TokenStore& store,
                                                      const proxy::HttpHead& head,
                                                      const std::string& body) {
  TokenExchange exchange(store, body);
  auto& fields = exchange.fields_;
  exchange.json_ =
      sys::lower(sys::join(head.values("Content-Type"), "")).find("json") != std::string::npos;
  if (exchange.json_) {
    const Json object = parse_object(body);
    for (const auto& [name, value] : object.items()) {
      if (value.is_string()) fields[name] = value.get<std::string>();
    }
  } else {
    for (const auto& [name, value] : parse_form(body)) fields[name] = value;
  }
  const std::string grant = fields["grant_type"];
  exchange.new_login_ = grant == "authorization_code" || grant.ends_with(":device_code");
  const bool refresh =
      grant == "refresh_token" && fields["refresh_token"].ends_with(store.refresh_placeholder());
  if (!exchange.new_login_ && !refresh) return std::nullopt;
  return exchange;
}

sys::Task<> TokenExchange::lock(sys::Loop& loop) {
  const auto deadline = std::chrono::steady_clock::now() + 2 * net::kTokenTime;
  for (;;) {
    try {
      lock_ = store_->try_lock(new_login_);
    } catch (const sys::Error& error) {
      fail(error.what(), error.fix());
    }
    if (lock_) co_return;
    if (std::chrono::steady_clock::now() > deadline) fail("another program is renewing it");
    co_await sys::sleep(loop, kLockPause);
  }
}

// Made anew from the fields of RFC 6749, section 6. Any other could ask for a different kind of
// token, or for the answer to be sent elsewhere.
std::string TokenExchange::refresh_body() const {
  const std::string token = store_->refresh_token();
  if (token.empty()) fail("there is none", "log in again");
  Form form = {{"grant_type", "refresh_token"}, {"refresh_token", token}};
  for (const char* name : {"client_id", "client_secret", "scope"}) {
    if (const auto field = fields_.find(name); field != fields_.end()) form.emplace_back(*field);
  }
  if (!json_) return print_form(form);
  Json object;
  for (const auto& [name, value] : form) object[name] = value;
  return object.dump();
}

std::string TokenExchange::keep_tokens(const std::string& body) const {
  Json answer = parse_object(body);
  if (answer.is_null()) fail("the server's answer is not JSON");
  Tokens issued;
  for (const auto& [name, value] : answer.items()) {
    if (value.is_string() && name.ends_with("_token")) issued[name] = value.get<std::string>();
  }
  // A device login is told to keep waiting in the same way.
  if (issued.empty() && answer.contains("error")) return body;
  if (!issued.contains("access_token")) fail("the server's answer has no access_token");
  std::optional<int64_t> lifetime;
  if (const Json life = answer.value("expires_in", Json()); life.is_number()) {
    lifetime = static_cast<int64_t>(std::clamp(life.get<double>(), 0.0, 1e10));
  }
  const Tokens placeholders = store_->save(issued, lifetime, new_login_);
  for (const auto& [name, token] : issued) answer.erase(name);
  for (const auto& [name, placeholder] : placeholders) answer[name] = placeholder;
  return answer.dump();
}

sys::Task<std::string> TokenExchange::converse(proxy::HttpHead head, net::Stream& server,
                                               const Masks& masks) {
  const std::string question = new_login_ ? body_ : refresh_body();
  head.drop_hop_by_hop();
  head.target = head.target.substr(0, head.target.find('?'));
  for (const char* name : {"Transfer-Encoding", "Content-Encoding", "Range"}) head.erase(name);
  head.set("Content-Type", json_ ? "application/json" : "application/x-www-form-urlencoded");
  head.set("Content-Length", std::to_string(question.size()));
  head.set("Accept", "application/json");
  const std::string message = head.str() + question;
  co_await server.write(message);

  proxy::HttpReader response(server, proxy::HttpParser::Expect::response);
  const bool answered = co_await response.read_head();
  proxy::HttpHead& answer = response.head();
  if (!answered || answer.status < 200) fail("the server did not answer");
  std::string body = co_await response.collect(net::kMaxTokenMessage);
  if (answer.is_compressed()) fail("the server's answer is compressed");
  if (answer.status < 300) body = keep_tokens(body);
  masks.apply(body);
  masks.apply(answer);
  answer.drop_hop_by_hop();
  // A session cookie is as good as a token.
  for (const char* name : {"Transfer-Encoding", "Set-Cookie"}) answer.erase(name);
  answer.set("Content-Length", std::to_string(body.size()));
  answer.set("Connection", "close");
  co_return answer.str() + body;
}

sys::Task<std::string> TokenExchange::run(sys::Loop& loop, proxy::HttpHead head,
                                          net::Stream& server, const Masks& masks) {
  auto conversation = converse(std::move(head), server, masks);
  co_await sys::run_for(loop, net::kTokenTime, conversation);
  lock_.reset();
  if (!conversation.done()) fail("the server did not answer in time");
  try {
    co_return co_await conversation;
  } catch (const net::Failure&) {
    throw;
  } catch (const sys::Error& error) {
    fail(error.what(), error.fix());
  }
}

}  // namespace jail::credentials
