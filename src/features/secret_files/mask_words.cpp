#include "features/secret_files/mask_words.h"

#include "sys/codec.h"
#include "sys/text.h"

namespace jail::secret_files {
namespace {

// Each list has its words between spaces.
/// A key that contains one of these names a secret.
constexpr std::string_view kSecretStems =
    " secret pass pwd token key credential creds auth private salt pepper signature signing dsn "
    "webhook license licence seed mnemonic cookie bearer cert ";
constexpr std::string_view kSecretWords = " pw pin pat sk psk otp totp code sig sas jwt hash ";
/// A key that ends in one of these is only about a secret, as TOKEN_TTL and AUTH_URL are.
constexpr std::string_view kPropertyWords =
    " url uri endpoint host port domain path file dir name mode provider type method algorithm ttl "
    "timeout expiry expires expiration in lifetime age length size limit rounds enabled arn ";
/// Any other key that ends in one of these names a setting.
constexpr std::string_view kSettingWords =
    " env environment stage level hostname hosts server address addr origin origins registry title "
    "user username email from region zone locale lang language tz timezone currency driver "
    "connection dialect adapter backend engine client mailer channel queue store disk scheme "
    "protocol directory folder root home prefix database db schema table bucket model version "
    "format encoding charset profile project namespace options opts flags debug log theme browser "
    "editor sslmode pythonpath gopath pghost pgport pguser pgdatabase ";

}  // namespace

bool is_among(std::string_view list, std::string_view word) {
  return !word.empty() && word.find(' ') == std::string_view::npos &&
         list.find(" " + sys::lower(word) + " ") != std::string_view::npos;
}

bool is_word_byte(unsigned char c) {
  return sys::is_alphanumeric(static_cast<char>(c)) || c >= 0x80;
}

std::vector<TextRange> split_at(std::string_view text, TextRange range, std::string_view set) {
  return runs_in(text, range, [&](char c) { return set.find(c) == std::string_view::npos; });
}

bool is_all_of(std::string_view text, std::string_view set) {
  return text.find_first_not_of(set) == std::string_view::npos;
}

size_t count_alternations(std::string_view word) {
  size_t count = 0;
  for (size_t at = 1; at < word.size(); ++at) {
    if (sys::is_digit(word[at - 1]) != sys::is_digit(word[at]) ||
        (sys::is_lower(word[at - 1]) && sys::is_upper(word[at])))
      ++count;
  }
  return count;
}

bool reads_as_word(std::string_view word) {
  const auto digits = std::ranges::count_if(word, sys::is_digit);
  if (word.size() <= 3 || static_cast<size_t>(digits) == word.size()) return word.size() <= 8;
  return word.size() <= 18 && digits <= 3 && count_alternations(word) <= (digits == 0 ? 2 : 1);
}

bool reads_as_words(std::string_view text) { return has_only_words(text, reads_as_word); }

bool lacks_long_words(std::string_view text) {
  return has_only_words(text, [](std::string_view word) { return word.size() < 20; }) &&
         (text.size() < 40 || text.find(' ') != std::string_view::npos ||
          sys::lower(text) == text || reads_as_words(text));
}

bool is_quantity(std::string_view text) {
  const size_t unit = text.find_last_of("0123456789") + 1;
  return unit > 0 && text.size() <= 21 && is_all_of(text.substr(0, unit), "0123456789.:-v") &&
         std::ranges::count(text, '-') <= 1 &&
         has_only_words(text, [](std::string_view word) { return word.size() <= 7; }) &&
         (unit == text.size() || is_among(" ms s m h d w y k g b kb mb gb % ", text.substr(unit)));
}

bool is_resource_name(std::string_view text) {
  return (text.starts_with("arn:aws") || text.starts_with("/subscriptions/")) &&
         text.find_first_of(" ,;?&") == std::string_view::npos;
}

KeyMeaning::KeyMeaning(std::string_view key) {
  std::string spaced;
  for (size_t at = 0; at < key.size(); ++at) {
    if (at > 0 && count_alternations(key.substr(at - 1, 2)) > 0) spaced += ' ';
    spaced += is_word_byte(key[at]) ? key[at] : ' ';
  }
  const sys::Strings words = sys::split(sys::lower(spaced), ' ');
  const auto is_in_key = [lower = sys::lower(key)](const std::string& stem) {
    return lower.find(stem) != std::string_view::npos;
  };
  static const sys::Strings kStems = sys::split(kSecretStems, ' ');
  const std::string last = words.empty() ? "" : words.back();
  is_secret = !is_among(kPropertyWords, last) &&
              (std::ranges::any_of(kStems, is_in_key) ||
               std::ranges::any_of(words, [](auto& word) { return is_among(kSecretWords, word); }));
  is_setting = !is_secret && (is_among(kPropertyWords, last) || is_among(kSettingWords, last));
  has_secret_path = is_secret || is_in_key("secret") || is_in_key("hook");
}

bool names_password(std::string_view value) {
  if (const size_t sign = value.rfind('@');
      sign != std::string_view::npos && value.find(':') < sign)
    return true;
  const auto words = split_at(value, {0, value.size()}, " ;,&=:\"'{}");
  return words.size() > 1 &&
         std::any_of(words.begin(), words.end() - 1,
                     [&](const TextRange& word) { return KeyMeaning(word.in(value)).is_secret; });
}

bool is_host_list(std::string_view hosts) {
  return std::ranges::all_of(split_at(hosts, {0, hosts.size()}, ","), [&](TextRange range) {
    std::string_view host = range.in(hosts);
    if (host.starts_with('[')) host.remove_prefix(host.find(']') + 1);
    const size_t colon = std::min(host.find(':'), host.size());
    return is_all_of(host.substr(colon), ":0123456789\x01") &&
           std::ranges::all_of(host.substr(0, colon), [](char c) {
             return is_word_byte(c) ||
                    std::string_view(".-_*\x01").find(c) != std::string_view::npos;
           });
  });
}

bool is_prose(std::string_view word) {
  if (is_quantity(word)) return word.size() <= 5 || word.find('.') != std::string_view::npos;
  const auto parts = runs_in(word, {0, word.size()}, is_word_byte);
  const bool is_variable = is_all_of(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
  const auto is_letters = [](std::string_view part) {
    return reads_as_word(part) &&
           (part.size() <= 3 || part.find_first_of("0123456789") == std::string_view::npos);
  };
  return has_only_words(word, is_letters) &&
         (is_variable ||
          (parts.size() <= 2 && word.find_first_of("=:@_!$%&") == std::string_view::npos));
}

}  // namespace jail::secret_files
