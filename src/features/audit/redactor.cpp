#include "features/audit/redactor.h"

#include <algorithm>

#include "sys/codec.h"

namespace jail::audit {
namespace {

constexpr size_t kMinLength = 6;
constexpr size_t kNowhere = std::string::npos;

std::string without_url_secrets(std::string_view text) {
  constexpr std::string_view kScheme = "://";
  std::string result;
  for (size_t at = text.find(kScheme); at != kNowhere; at = text.find(kScheme)) {
    result += text.substr(0, at + kScheme.size());
    text.remove_prefix(at + kScheme.size());
    std::string_view url = text.substr(0, text.find_first_of(" \t\r\n\"'"));
    // Another URL may follow in the same word, as in a list of proxies.
    if (const size_t next = url.find(kScheme); next < url.find('?')) url = url.substr(0, next);
    text.remove_prefix(url.size());
    const size_t query = url.find('?');
    url = url.substr(0, query);
    if (const size_t sign = url.substr(0, url.find('/')).rfind('@'); sign != kNowhere) {
      result += "...";
      url.remove_prefix(sign);
    }
    result.append(url).append(query != kNowhere ? "?..." : "");
  }
  return result.append(text);
}

/// Removes the query from a URL without a scheme, such as "example.com/path?key=value", which curl
/// and `gh api` accept.
std::string without_bare_queries(std::string text) {
  constexpr std::string_view kBetweenWords = " \t\r\n\"'";
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(kBetweenWords, start), text.size());
    const std::string_view word = std::string_view(text).substr(start, end - start);
    const size_t query = word.find('?');
    if (query == kNowhere || word.find('=', query) == kNowhere) continue;
    const std::string_view place = word.substr(0, query);
    if (place.find_first_of("/.") == kNowhere || place.find_first_of("(){}*\\") != kNowhere)
      continue;
    text.replace(start + query, word.size() - query, "?...");
    end = start + query + 4;
  }
  return text;
}

}  // namespace

void Redactor::add(const std::string& name, const std::string& value) {
  if (value.size() < kMinLength) return;
  const auto place = std::ranges::find_if(
      secrets_, [&](const Secret& other) { return other.value.size() < value.size(); });
  secrets_.insert(place, {value, "$" + name});
}

void Redactor::add_late(const std::string& name, const std::string& value) {
  const std::lock_guard lock(late_->mutex);
  if (value.size() >= kMinLength) late_->secrets.push_back({value, "$" + name});
}

std::string Redactor::without_late(std::string text) const {
  const std::lock_guard lock(late_->mutex);
  for (const auto& [value, replacement] : late_->secrets)
    text = sys::replace_all(std::move(text), value, replacement);
  return text;
}

std::string Redactor::without_values_and_queries(std::string text) const {
  text = without_late(std::move(text));
  for (const auto& [value, replacement] : secrets_)
    text = sys::replace_all(std::move(text), value, replacement);
  return without_bare_queries(without_url_secrets(text));
}

std::string Redactor::clean(std::string text) const {
  return patterns_.text(without_values_and_queries(std::move(text)));
}

sys::Strings Redactor::clean(sys::Strings words) const {
  for (auto& word : words) word = without_values_and_queries(std::move(word));
  return patterns_.command(std::move(words));
}

bool names_a_secret(std::string_view name) {
  const std::string lower = sys::lower(name);
  return std::ranges::any_of(
      std::initializer_list<const char*>{"key", "token", "secret", "passw", "credential"},
      [&](const char* part) { return lower.find(part) != kNowhere; });
}

}  // namespace jail::audit
