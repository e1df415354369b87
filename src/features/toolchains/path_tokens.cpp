#include "features/toolchains/path_tokens.h"

#include <algorithm>

#include "features/toolchains/registry_urls.h"
#include "sys/codec.h"

namespace jail::toolchains {
namespace {

constexpr size_t kMinPathTokenSize = 16;

/// True if a long run of letters and digits changes between small letters, capitals and digits more
/// often than a name does. Feeds are named by UUIDs and nightly builds by commits, which do not
/// count.
bool looks_like_token(const std::string& segment) {
  constexpr size_t kCommitSize = 40;
  if (segment.size() == kCommitSize &&
      segment.find_first_not_of("0123456789abcdef") == std::string::npos)
    return false;
  size_t run = 0;
  size_t changes = 0;
  for (size_t at = 0; at < segment.size(); ++at) {
    const char c = segment[at];
    run = sys::is_alphanumeric(c) ? run + 1 : 0;
    if (run <= 1) {
      changes = 0;
    } else if (const char before = segment[at - 1]; sys::is_digit(c) != sys::is_digit(before) ||
                                                    (sys::is_upper(c) && sys::is_lower(before))) {
      ++changes;
    }
    if (run >= kMinPathTokenSize && changes >= std::max<size_t>(4, run / 4)) return true;
  }
  return false;
}

/// Where the first segment of the path ends that is a token, or 0.
size_t end_of_path_token(const std::string& url) {
  std::string before;
  for (size_t slash = url.find('/', url.find("//") + 2); slash < url.size();) {
    const size_t end = std::min(url.find('/', slash + 1), url.size());
    const std::string segment = url.substr(slash + 1, end - slash - 1);
    const bool is_announced = sys::contains({"auth", "priv", "token"}, before) &&
                              std::ranges::any_of(segment, sys::is_digit);
    if (segment.size() >= kMinPathTokenSize && sys::percent_encode(segment) == segment &&
        segment.find('.') == std::string::npos && (is_announced || looks_like_token(segment)))
      return end;
    before = segment;
    slash = end;
  }
  return 0;
}

}  // namespace

std::string PathTokens::replace(std::string text, const policy::Origin& origin) {
  for (const auto& url : urls_in(without_credentials(text, token_after_))) {
    const size_t end = end_of_path_token(url);
    if (end == 0) continue;
    const size_t begin = url.rfind('/', end - 1) + 1;
    const std::string start = url.substr(0, begin);
    const std::string token = url.substr(begin, end - begin);
    const auto [known, is_new] = placeholders_.try_emplace(start + token);
    std::string& placeholder = known->second;
    if (is_new) {
      placeholder =
          keeper_.keep({start + "TOKEN in " + origin.str(), "", origin, {start}, true}, token);
    }
    // Without its URL, the tool would take a package of the same name from the public registry.
    if (placeholder.empty()) placeholder = "jailplaceholder-left-out";
    text = sys::replace_all(std::move(text), token, placeholder);
  }
  return text;
}

}  // namespace jail::toolchains
