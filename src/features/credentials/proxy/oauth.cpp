#include "features/credentials/proxy/oauth.h"

#include <nlohmann/json.hpp>

#include "features/credentials/proxy/bounds.h"
#include "features/credentials/proxy/form.h"
#include "host/json_access.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

using Json = nlohmann::json;

constexpr std::chrono::milliseconds kLockPause{25};
/// How long a program outside the jail gets to save the tokens that it has just been issued.
constexpr std::chrono::seconds kOutsideSaveTime{2};

Json parse_object(const std::string& text) {
  if (host::is_nested_deeper(text, 32)) return {};
  Json value = Json::parse(text, nullptr, false);
  return value.is_object() ? value : Json();
}

[[noreturn]] void fail(const std::string& problem, std::string fix = {}) {
  throw net::Failure(net::Failure::Kind::upstream, "cannot renew the login: " + problem,
                     std::move(fix));
}

}  // namespace

std::optional<TokenRequest> TokenRequest::recognise(const LoginInfo& login,
                                                    const proxy::HttpHead& head,
                                                    const std::string& body) {
  TokenRequest request{body};
  auto& fields = request.fields;
  request.json =
      sys::lower(sys::join(head.values("Content-Type"), "")).find("json") != std::string::npos;
  if (request.json) {
    const Json object = parse_object(body);
    for (const auto& [name, value] : object.items()) {
      if (value.is_string()) fields[name] = value.get<std::string>();
    }
  } else {
    for (const auto& [name, value] : parse_form(body)) fields[name] = value;
  }
  const std::string grant = fields["grant_type"];
  request.new_login = grant == "authorization_code" || grant.ends_with(":device_code");
  const bool refresh =
      grant == "refresh_token" && fields["refresh_token"].ends_with(login.refresh_placeholder);
  if (!request.new_login && !refresh) return std::nullopt;
  return request;
}

// A refresh is made anew from the fields of RFC 6749, section 6. Any other could ask for a
// different kind of token, or for the answer to be sent elsewhere.
std::string TokenRequest::body_with(const std::string& refresh_token) const {
  if (new_login) return body;
  if (refresh_token.empty()) fail("there is none", "log in again");
  Form form = {{"grant_type", "refresh_token"}, {"refresh_token", refresh_token}};
  for (const char* name : {"client_id", "client_secret", "scope"}) {
    if (const auto field = fields.find(name); field != fields.end()) form.emplace_back(*field);
  }
  if (!json) return print_form(form);
  Json object;
  for (const auto& [name, value] : form) object[name] = value;
  return object.dump();
}

TokenExchange::~TokenExchange() { shared_.vault.tell(connection_, VaultQuestion(EndExchange{})); }

sys::Task<bool> TokenExchange::try_lock() {
  const VaultQuestion question = BeginExchange{login_, request_.new_login};
  try {
    const net::protocol::FeatureAnswer answer = co_await shared_.vault.ask(connection_, question);
    const auto token = ipc::decode<std::optional<SecretValue>>({answer.bytes});
    if (!token) co_return false;
    shared_.masks.add(token->value, token->mask);
    refresh_token_ = token->value;
    co_return true;
  } catch (const sys::Error& error) {
    fail(error.what(), error.fix());
  }
}

// Programs time a refresh out quickly, and may then ask the user to log in. They wait far longer
// for a model. So this answers even while the machine that has lent the login is unreachable, and
// the requests that need the new token wait instead.
sys::Task<std::string> TokenExchange::answer_from_store() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  std::optional<RefreshWish> wish = RefreshWish{request_.fields, request_.json};
  for (;; wish.reset()) {
    const VaultQuestion question = RefreshLent{login_, wish};
    const net::protocol::FeatureAnswer answer = co_await shared_.vault.ask(connection_, question);
    const auto lent = ipc::decode<LentTokens>({answer.bytes});
    if (!lent.is_due || std::chrono::steady_clock::now() > deadline) {
      Json tokens = lent.placeholders;
      tokens["token_type"] = "Bearer";
      tokens["expires_in"] = std::max<int64_t>(lent.lifetime, 1);
      const std::string body = tokens.dump();
      co_return sys::format(
          "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}\r\n"
          "Connection: close\r\n\r\n{}",
          body.size(), body);
    }
    co_await sys::sleep(shared_.loop, kLockPause);
  }
}

sys::Task<> TokenExchange::lock() {
  if (is_lent()) co_return;
  const auto deadline = std::chrono::steady_clock::now() + 2 * kTokenTime;
  for (;;) {
    const bool locked = co_await try_lock();
    if (locked) co_return;
    if (std::chrono::steady_clock::now() > deadline) fail("another program is renewing it");
    co_await sys::sleep(shared_.loop, kLockPause);
  }
}

// A program outside that takes no lock may have spent the refresh token first. The login is then
// still good, and the server's refusal would only make the program inside give it up.
sys::Task<bool> TokenExchange::was_renewed_outside() {
  const std::string spent = refresh_token_;
  const auto deadline = std::chrono::steady_clock::now() + kOutsideSaveTime;
  while (refresh_token_ == spent && std::chrono::steady_clock::now() < deadline) {
    shared_.vault.tell(connection_, VaultQuestion(EndExchange{}));
    co_await sys::sleep(shared_.loop, 4 * kLockPause);
    co_await try_lock();
  }
  co_return refresh_token_ != spent && !refresh_token_.empty();
}

sys::Task<std::string> TokenExchange::keep_tokens(std::string body) {
  Json answer = parse_object(body);
  if (answer.is_null()) fail("the server's answer is not JSON");
  Tokens issued;
  for (const auto& [name, value] : answer.items()) {
    if (value.is_string() && name.ends_with("_token")) issued[name] = value.get<std::string>();
  }
  // A device login is told to keep waiting in the same way.
  if (issued.empty() && answer.contains("error")) co_return body;
  if (!issued.contains("access_token")) fail("the server's answer has no access_token");
  for (const auto& [name, token] : issued) answer.erase(name);
  const sys::Strings& kept = shared_.logins[login_].fields;
  std::erase_if(issued, [&](const auto& token) { return !sys::contains(kept, token.first); });
  if (ipc::encode(issued).bytes.size() > kMaxIssuedSize) fail("the server's tokens are too long");

  std::optional<int64_t> lifetime;
  if (const Json life = answer.value("expires_in", Json()); life.is_number()) {
    lifetime = static_cast<int64_t>(std::clamp(life.get<double>(), 0.0, 1e10));
  }
  const VaultQuestion question = SaveTokens{issued, lifetime};
  const net::protocol::FeatureAnswer saved = co_await shared_.vault.ask(connection_, question);
  for (const auto& [name, placeholder] : ipc::decode<Tokens>({saved.bytes})) {
    shared_.masks.add(issued[name], placeholder);
    answer[name] = placeholder;
  }
  co_return answer.dump();
}

sys::Task<std::string> TokenExchange::converse(proxy::HttpHead head, net::Stream& server) {
  const std::string question = request_.body_with(refresh_token_);
  head.drop_hop_by_hop();
  head.target = head.target.substr(0, head.target.find('?'));
  for (const char* name : {"Transfer-Encoding", "Content-Encoding", "Range"}) head.erase(name);
  head.set("Content-Type",
           request_.json ? "application/json" : "application/x-www-form-urlencoded");
  head.set("Content-Length", std::to_string(question.size()));
  head.set("Accept", "application/json");
  const std::string message = head.str() + question;
  co_await server.write(message);

  proxy::HttpReader response(server, proxy::HttpParser::Expect::response);
  const bool answered = co_await response.read_head();
  proxy::HttpHead& answer = response.head();
  if (!answered || answer.status < 200) fail("the server did not answer");
  std::string body = co_await response.collect(kMaxTokenMessage);
  if (answer.is_compressed()) fail("the server's answer is compressed");
  if (!request_.new_login && (answer.status == 400 || answer.status == 401)) {
    const bool is_renewed = co_await was_renewed_outside();
    if (is_renewed) co_return co_await answer_from_store();
  }
  if (answer.status < 300) body = co_await keep_tokens(body);
  shared_.masks.apply(body);
  shared_.masks.apply(answer);
  answer.drop_hop_by_hop();
  // A session cookie is as good as a token.
  for (const char* name : {"Transfer-Encoding", "Set-Cookie"}) answer.erase(name);
  answer.set("Content-Length", std::to_string(body.size()));
  answer.set("Connection", "close");
  co_return answer.str() + body;
}

sys::Task<std::string> TokenExchange::run(proxy::HttpHead head, net::Stream& server) {
  if (is_lent()) co_return co_await answer_from_store();
  auto conversation = converse(std::move(head), server);
  co_await sys::run_for(shared_.loop, kTokenTime, conversation);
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
