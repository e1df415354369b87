#include "features/credentials/proxy/key_check.h"

#include <algorithm>

#include "features/credentials/key_rules.h"
#include "features/credentials/proxy/bounds.h"
#include "features/credentials/settings.h"
#include "sys/append.h"
#include "sys/codec.h"
#include "sys/format.h"

namespace jail::credentials {
namespace {

constexpr std::chrono::milliseconds kQuestionPause{100};
constexpr size_t kMaxPlaceSize = 120;

PresentedKey present(const FoundKey& key) {
  const std::string& value = key.value;
  constexpr size_t kShownSize = 4;
  const bool is_long = value.size() >= 6 * kShownSize && !key.logs_in;
  return {sys::printable(key.place.substr(0, kMaxPlaceSize)), fingerprint_of(value),
          is_long ? value.substr(value.size() - kShownSize) : "", key.logs_in};
}

std::string reason_to_refuse(const PresentedKey& key, const policy::Endpoint& target) {
  if (key.logs_in) {
    return "a login was begun inside, which could be to someone else's account; if you began it, "
           "start jail with --accept-login " +
           target.host.text();
  }
  return sys::format(
      "a key that is not yours was in {}, so files could have gone to someone else's account; if "
      "you put it there, run outside: jail allow --save --key {}",
      key.place, key.fingerprint);
}

/// A batch holds whole requests, each with headers of its own.
bool is_batch(const proxy::HttpHead& head) {
  return std::ranges::any_of(head.tokens("Content-Type"), [](const std::string& type) {
    return type.starts_with("multipart/mixed") || type.starts_with("application/http");
  });
}

}  // namespace

std::optional<FoundKey> KeyCheck::to_judge(const FoundKey& key) const {
  if (key.logs_in) return key;
  const std::string& value = key.value;
  bool is_placeholder = is_generated_placeholder(value);
  for (const auto& [info, secret] : secrets_) {
    if (!info.is_token && value == info.placeholder) is_placeholder = true;
    if (info.in_doubt && secret && value.find(info.placeholder) != std::string::npos &&
        info.covers(permit_.target()))
      return FoundKey{sys::format("the file of {}, which a jailed command could write", info.name),
                      secret->substr(0, secret->find('\n'))};
  }
  return is_placeholder ? std::nullopt : std::optional(key);
}

sys::Task<> KeyCheck::admit(const proxy::HttpHead& head, const policy::Request& request,
                            const std::optional<std::string>& body, Reach reach) {
  if (is_batch(head))
    throw permit_.refuse(request, "the keys in a batch of requests cannot be checked");
  const RequestFields fields(head, request, body ? std::string_view(*body) : "");
  std::vector<FoundKey> found = fields.keys;
  if (reach == Reach::whole_request) {
    sys::Strings headers;
    for (const KnownSecret& secret : secrets_) {
      for (const policy::Scope& scope : secret.info.scopes) {
        if (scope.covers(permit_.target())) sys::append(headers, scope.headers);
      }
    }
    sys::append(found, keys_in_head(head, request, headers));
  }
  if (found.size() > kMaxPresentedKeys)
    throw permit_.refuse(request, "a request had too many keys and cookies to check");

  std::vector<PresentedKey> keys;
  for (const FoundKey& key : found) {
    if (const auto judged = to_judge(key)) keys.push_back(present(*judged));
  }
  from_user_ = !keys.empty();
  is_grant_ = fields.is_grant && std::ranges::any_of(fields.keys, [&](const FoundKey& key) {
                return to_judge(key).has_value();
              });
  understood_ =
      body && body->size() <= kMaxTokenMessage && (is_grant_ || !fields.has_doubtful_field);
  // What a GET returns may be a file that the command has stored.
  reads_body_ = head.method == "POST" || request.path.ends_with("token");
  if (understood_) sent_ = sys::percent_decode(head.str()) + *body + fields.values;
  if (!keys.empty()) co_await ask_key_ring(request, std::move(keys));
}

sys::Task<> KeyCheck::ask_key_ring(const policy::Request& request, std::vector<PresentedKey> keys) {
  const VaultQuestion question = CheckKeys{keys};
  for (;;) {
    const net::protocol::FeatureAnswer answer = co_await vault_.ask(permit_.id(), question);
    const auto verdict = ipc::decode<KeyVerdict>({answer.bytes});
    if (!verdict.stranger) co_return;
    if (!verdict.asking)
      throw permit_.refuse(request, reason_to_refuse(keys.at(*verdict.stranger), permit_.target()));
    co_await sys::sleep(loop_, kQuestionPause);
  }
}

void KeyCheck::see_response(proxy::HttpHead& head) {
  const bool is_users = from_user_ && understood_;
  reads_body_ = reads_body_ && is_users && head.status < 300;
  if (is_users) return report(keys_in_response_head(head));
  // The command would send the cookie back, and that request would be refused.
  head.erase("Set-Cookie");
}

void KeyCheck::see_body(std::string_view piece, bool last) {
  if (!reads_body_) return;
  answer_ += piece;
  const std::string_view start = sys::trim(answer_);
  reads_body_ = answer_.size() <= kMaxSearchedBody && (start.empty() || start.starts_with('{'));
  if (reads_body_ && last) report(tokens_in_answer(answer_));
}

void KeyCheck::report(const sys::Strings& issued) const {
  NoteIssued note{.by_login = is_grant_};
  for (const std::string& key : issued) {
    const bool is_echo = key.size() >= kMinMaskedSize && sent_.find(key) != std::string::npos;
    if (!is_echo && note.fingerprints.size() < kMaxPresentedKeys)
      note.fingerprints.push_back(fingerprint_of(key));
  }
  if (!note.fingerprints.empty()) vault_.tell(permit_.id(), VaultQuestion(std::move(note)));
}

}  // namespace jail::credentials
