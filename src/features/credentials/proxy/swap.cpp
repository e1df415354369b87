#include "features/credentials/proxy/swap.h"

#include <algorithm>
#include <array>
#include <map>

#include "features/credentials/settings.h"
#include "features/toolchains/registry_logins.h"
#include "proxy/http/request_rules.h"
#include "sys/codec.h"

namespace jail::credentials {
namespace {

constexpr size_t kNone = std::string::npos;
constexpr std::string_view kBasic = "basic ";
constexpr size_t kMaxSwapsInField = 4;
constexpr size_t kMaxNotes = 64;
constexpr const char* kOtherHost = "that is not one of its hosts";

/// Servers store these headers, or quote them in a form that no mask would find.
bool is_quotable(const std::string& header) {
  constexpr std::array kStarts = {
      "accept", "access-control-", "content-",   "forwarded", "host",
      "if-",    "origin",          "range",      "referer",   "sec-websocket-key",
      "trace",  "expect",          "user-agent", "via",       "x-forwarded-"};
  return std::ranges::any_of(kStarts,
                             [&](const char* start) { return header.starts_with(start); }) ||
         header.ends_with("request-id") || header.find("-meta-") != kNone;
}

/// Why `secret` may not go in this header; empty if it may.
std::string objection(const KnownSecret& secret, const std::string& header, const Destination& to) {
  std::string why = kOtherHost;
  for (const policy::Scope& scope : secret.info.scopes) {
    if (!scope.covers(to.target)) continue;
    if (!to.confidential) {
      return "the connection has no TLS; use https, or let the secret in with env.expose";
    }
    const bool fits =
        scope.headers.empty() ? !is_quotable(header) : sys::contains(scope.headers, header);
    const std::string method = sys::lower(to.request.methods.front());
    if (method == "trace" || method == "track" || !scope.matches(to.target, to.request)) {
      why = "it is not for " + proxy::describe_request(to.request);
    } else if (!fits) {
      why = "it is not for the header " + sys::printable(header.substr(0, 60));
    } else {
      return "";
    }
  }
  return why;
}

bool belongs_in_path(const KnownSecret& secret) {
  return std::ranges::any_of(secret.info.scopes, [](const policy::Scope& scope) {
    return sys::contains(scope.headers, toolchains::kPathField);
  });
}

/// The user and password, if `field` holds them.
std::optional<std::string> basic_login(const proxy::HttpHead::Field& field) {
  if (sys::lower(field.value.substr(0, kBasic.size())) != kBasic) return std::nullopt;
  return sys::from_base64(field.value.substr(kBasic.size()));
}

void substitute(std::string& text, const KnownSecret& secret, const std::string& value) {
  size_t from = 0;
  for (size_t count = 0; count < kMaxSwapsInField; ++count) {
    size_t start = text.find(secret.info.placeholder, from);
    if (start == kNone) return;
    const size_t end = start + secret.info.placeholder.size();
    const auto in_word = [](char c) { return sys::percent_encode({&c, 1}).size() == 1; };
    while (secret.info.is_token && start > from && in_word(text[start - 1])) --start;
    text.replace(start, end - start, value);
    from = start + value.size();
  }
}

}  // namespace

bool PlaceholderSwap::swap_in(const std::string& header, std::string& text,
                              const Destination& destination, bool& drop) {
  const auto holds = [&](const KnownSecret& secret) {
    return !secret.info.signs && text.find(secret.info.placeholder) != kNone;
  };
  bool swapped = false;
  for (auto secret = secrets_.rbegin(); secret != secrets_.rend(); ++secret) {
    if (!holds(*secret) || !objection(*secret, header, destination).empty()) continue;
    const std::string value = secret->value.value_or("");
    drop = value.empty();
    if (drop) continue;
    substitute(text, *secret, value);
    note_use(*secret);
    swapped = true;
  }
  if (drop) return false;

  // Of several entries for one placeholder, the one for this host has the better reason.
  std::map<std::string, std::pair<const KnownSecret*, std::string>> left;
  for (const KnownSecret& secret : secrets_) {
    if (!holds(secret)) continue;
    auto& [which, why] = left[secret.info.placeholder];
    if (which != nullptr && why != kOtherHost) continue;
    which = &secret;
    why = objection(secret, header, destination);
  }
  for (const auto& [placeholder, entry] : left) {
    if (!entry.second.empty()) note(*entry.first, entry.second);
  }
  return swapped;
}

bool PlaceholderSwap::swap(proxy::HttpHead& head, const Destination& destination) {
  const auto is_short = [&](uint32_t index) {
    return secrets_[index].value.value_or("").size() < kMinMaskedSize;
  };
  bool any = false;
  std::vector<proxy::HttpHead::Field> fields;
  for (proxy::HttpHead::Field& field : head.fields) {
    std::optional<std::string> login = basic_login(field);
    bool drop = false;  // If the secret is missing, the request is sent without the header.
    const bool swapped =
        swap_in(sys::lower(field.name), login ? *login : field.value, destination, drop);
    if (swapped && login) {
      const std::string encoded = sys::to_base64(*login);
      if (std::ranges::any_of(used_, is_short))
        short_logins_[encoded] = field.value.substr(kBasic.size());
      field.value = "Basic " + encoded;
    }
    if (!drop) fields.push_back(std::move(field));
    any = any || swapped;
  }
  head.fields = std::move(fields);
  for (const KnownSecret& secret : secrets_) {
    const size_t at = head.target.find(secret.info.placeholder);
    if (at == kNone || !secret.value || !belongs_in_path(secret) ||
        !objection(secret, toolchains::kPathField, destination).empty())
      continue;
    // Only the first, as the server could quote the rest of the URL in any form.
    head.target.replace(at, secret.info.placeholder.size(), *secret.value);
    note_use(secret);
    any = true;
    break;
  }
  for (const KnownSecret& secret : secrets_) {
    if (head.target.find(secret.info.placeholder) == kNone) continue;
    note(secret, belongs_in_path(secret)
                     ? "it is not for " + proxy::describe_request(destination.request)
                     : "it was in the URL, and only headers are changed");
    break;
  }
  return any;
}

void PlaceholderSwap::watch(const proxy::HttpHead& head) {
  std::string text = head.str();
  for (const auto& field : head.fields) text += basic_login(field).value_or("");
  sys::Strings noted;
  for (const KnownSecret& secret : secrets_) {
    if (text.find(secret.info.placeholder) == kNone || sys::contains(noted, secret.info.name))
      continue;
    noted.push_back(secret.info.name);
    note(secret, kOtherHost);
  }
}

void PlaceholderSwap::note(const KnownSecret& secret, const std::string& why) {
  if (notes_.size() < kMaxNotes) notes_.emplace(index_of(secret), why);
}

}  // namespace jail::credentials
