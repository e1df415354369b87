#include "features/toolchains/registry_urls.h"

#include <algorithm>

#include "policy/host.h"

namespace jail::toolchains {
namespace {

constexpr std::string_view kSeparators = " \t\r\n,|";
constexpr size_t kNowhere = std::string::npos;

void erase_from(std::string& text, size_t at, size_t skipped, std::string_view enders) {
  if (at != kNowhere) text.erase(at, text.find_first_of(enders, at + skipped) - at);
}

}  // namespace

std::string without_credentials(std::string_view text, std::string_view token_after,
                                const LoginRewriter& rewrite) {
  constexpr std::string_view kScheme = "://";
  std::string result;
  for (size_t at = text.find(kScheme); at != kNowhere; at = text.find(kScheme)) {
    result += text.substr(0, at + kScheme.size());
    text.remove_prefix(at + kScheme.size());
    // A password may hold a comma or a slash, so it is cut before the URL's end is looked for.
    std::string rest(text.substr(0, std::min(text.find(kScheme), text.find_first_of(" \t\r\n"))));
    text.remove_prefix(rest.size());
    size_t sign = rest.rfind('@');
    // After the URL's host name, "/@" starts an npm scope and does not end a password.
    while (sign != kNowhere && sign > 0 && rest[sign - 1] == '/' &&
           (rest.find('@') < sign || policy::parse_authority(rest.substr(0, rest.find('/')), 1))) {
      sign = rest.rfind('@', sign - 1);
    }
    std::string login = sign == kNowhere ? "" : rest.substr(0, sign);
    if (sign != kNowhere) rest.erase(0, sign + 1);
    erase_from(rest, rest.find('?'), 0, kSeparators);
    if (!token_after.empty()) erase_from(rest, rest.find(token_after), token_after.size(), "/,|");
    for (const std::string scheme : {"http://", "https://"}) {
      if (!rewrite || login.empty() || !result.ends_with(scheme)) continue;
      login = rewrite(login, scheme + rest.substr(0, rest.find_first_of(kSeparators)));
      if (!login.empty()) result += login + "@";
    }
    result += rest;
  }
  return result + std::string(text);
}

sys::Strings urls_in(const std::string& text) {
  sys::Strings urls;
  for (size_t at = text.find("http"); at != kNowhere; at = text.find("http", at)) {
    const size_t end = std::min(text.find_first_of(kSeparators, at), text.size());
    const std::string_view url = std::string_view(text).substr(at, end - at);
    const bool is_url = url.starts_with("http://") || url.starts_with("https://");
    if (is_url) urls.emplace_back(url);
    at = is_url ? end : at + 1;
  }
  return urls;
}

}  // namespace jail::toolchains
