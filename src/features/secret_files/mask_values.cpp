#include "features/secret_files/mask_values.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "features/secret_files/mask_words.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/text.h"

namespace jail::secret_files {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
/// Stands for each character of a reference such as ${HOME} while a value is judged.
constexpr char kReferenceFill = '\x01';

constexpr std::string_view kSwitchWords = " true false yes no on off null none nil 0 1 ";
constexpr std::string_view kUsualWords =
    " development dev production prod staging test testing local localhost debug info warn warning "
    "error trace verbose silent auto always never default enabled disabled json text utf8 utf-8 "
    "utc http https * ";

/// Finds the secret ranges of one field at a time.
class FieldJudge {
 public:
  FieldJudge(Syntax syntax, std::string_view text, const ParsedFile& file,
             const policy::SecretMatcher* matcher)
      : is_strict_(syntax == Syntax::dotenv || syntax == Syntax::shell),
        is_shell_(syntax == Syntax::shell),
        original_(text),
        text_(text),
        matcher_(matcher) {
    for (const Field& field : file.fields) keys_.insert(field.key);
    for (const Field& field : file.fields) {
      if (field.kind == Field::Kind::value) fill_references(field.range);
    }
  }

  std::vector<TextRange> secrets_in(const Field& field) {
    found_.clear();
    switch (field.kind) {
      case Field::Kind::value:
        judge_value(KeyMeaning(field.key), field.range);
        break;
      case Field::Kind::comment:
        judge_comment(field.range);
        break;
      case Field::Kind::code:
        judge_code(field.range);
        break;
      default:
        found_ = {field.range};
    }
    if (matcher_ != nullptr && has_further_secret(field)) return {field.range};
    return found_;
  }

 private:
  std::string_view at(TextRange range) const { return range.in(text_); }

  bool has_further_secret(const Field& field) const {
    TextRange range = field.range;
    if (found_.empty() && !field.key.empty() && !literal(range).empty())
      return matcher_->is_secret(field.key, range.in(original_));
    for (const TextRange& secret : found_) {
      if (matcher_->find(TextRange{range.begin, secret.begin}.in(original_))) return true;
      range.begin = secret.end;
    }
    return matcher_->find(range.in(original_)).has_value();
  }

  /// A password can have a dollar sign too, so $NAME counts only if NAME looks like a variable.
  void fill_references(TextRange range) {
    const auto fill = [&](size_t begin, size_t end) {
      text_.replace(begin, end - begin, end - begin, kReferenceFill);
    };
    size_t open_defaults = 0;
    for (size_t next = range.begin; next < range.end; ++next) {
      if (text_[next] == '}' && open_defaults > 0) {
        --open_defaults;
        fill(next, next + 1);
      }
      if (text_[next] != '$') continue;
      const bool has_braces = at({next, range.end}).starts_with("${");
      const size_t begin = next + (has_braces ? 2 : 1);
      size_t end = begin;
      while (end < range.end && (is_word_byte(text_[end]) || text_[end] == '_')) ++end;
      const std::string name(at({begin, end}));
      const std::string_view rest = at({end, range.end});
      if (name.empty()) continue;
      if (!has_braces) {
        if (keys_.contains(name) || is_all_of(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")) fill(next, end);
      } else if (rest.starts_with('}')) {
        fill(next, end + 1);
      } else if (rest.starts_with(":-")) {
        ++open_defaults;
        fill(next, end + 2);
      }
    }
  }

  std::string literal(TextRange range) const {
    std::string text(at(range));
    std::erase(text, kReferenceFill);
    return text;
  }

  void add(TextRange range) {
    if (!literal(range).empty()) found_.push_back(range);
  }

  bool is_harmless(std::string_view text) const {
    return is_strict_ ? reads_as_words(text) : lacks_long_words(text);
  }

  bool is_plain(const KeyMeaning& key, const std::string& value) const {
    if (value.empty() || is_among(kSwitchWords, value)) return true;
    if (key.is_secret || value.find_first_of("\r\n") != kNowhere) return false;
    if (is_resource_name(value)) return true;
    // As in "Server=db;Password=x" and "user:password@tcp(db)/app".
    if (names_password(value)) return false;
    if (!is_strict_) return lacks_long_words(value);
    if (is_quantity(value) || is_among(kUsualWords, value)) return true;
    const bool is_path = value.starts_with('/') || value.starts_with("./") ||
                         value.starts_with("../") || value.starts_with("~/") ||
                         value.starts_with("file:") || value.starts_with("localhost:");
    return (key.is_setting || is_path) && reads_as_words(value);
  }

  void judge_value(const KeyMeaning& key, TextRange range) {
    if (is_shell_ && !key.is_secret && at(range).starts_with("$(")) return judge_code(range);
    if (!judge_urls(key, range) && !is_plain(key, literal(range))) add(range);
  }

  /// False unless `range` is a URL, or a list of them.
  bool judge_urls(const KeyMeaning& key, TextRange range) {
    const size_t count = found_.size();
    auto urls = split_at(text_, range, ",");
    if (!std::ranges::all_of(urls, [&](auto url) { return at(url).find("://") != kNowhere; }) ||
        (urls.size() > 1 && at(range).find('@') != kNowhere))
      urls = {range};
    if (std::ranges::all_of(urls, [&](TextRange url) { return judge_url(key, url); })) return true;
    found_.resize(count);
    return false;
  }

  bool judge_url(const KeyMeaning& key, TextRange range) {
    const std::string_view url = at(range);
    const size_t scheme = url.find("://");
    if (scheme == kNowhere || url.find_first_of(" \t\r\n") != kNowhere ||
        !is_all_of(url.substr(0, scheme), "abcdefghijklmnopqrstuvwxyz0123456789+:_\x01"))
      return false;
    const auto part = [&](size_t begin, size_t end) {
      return TextRange{range.begin + begin, range.begin + std::min(end, url.size())};
    };
    size_t host = scheme + 3;
    // People leave "@" and "/" unescaped in a password, so the last "@" counts.
    const size_t sign = url.rfind('@');
    const size_t colon = url.find(':', host);
    if (sign != kNowhere && sign >= host && std::min(colon, sign) < url.find('/', host)) {
      const TextRange user = part(host, std::min(colon, sign));
      const bool may_be_token = colon > sign && (key.has_secret_path || url.starts_with("http"));
      if (may_be_token || !reads_as_words(at(user))) add(user);
      if (colon < sign) add(part(colon + 1, sign));
      host = sign + 1;
    }
    const size_t path = std::min(url.find_first_of("/?#;", host), url.size());
    if (!is_host_list(at(part(host, path)))) return false;
    const size_t query = std::min(url.find_first_of("?#;", path), url.size());
    for (const TextRange& segment : split_at(text_, part(path, query), "/")) {
      if (key.has_secret_path || !is_harmless(at(segment))) add(segment);
    }
    for (const TextRange& pair : split_at(text_, part(query, url.size()), "?#;&")) {
      const size_t equals = at(pair).find('=');
      const std::string_view name = at(pair).substr(0, equals);
      if (equals == kNowhere || !reads_as_words(name)) {
        add(pair);
      } else if (const TextRange value{pair.begin + equals + 1, pair.end};
                 !is_plain(KeyMeaning(name), literal(value)) &&
                 !(name == "authSource" || (name == "w" && reads_as_words(at(value))))) {
        add(value);
      }
    }
    return true;
  }

  /// In a comment, the words after a label such as "old key:" are secret, and so is any word that
  /// does not read as prose.
  void judge_comment(TextRange range) {
    const std::vector<TextRange> words = split_at(text_, range, " \t\r\n");
    bool is_about_secret = false;
    for (size_t index = 0; index < words.size(); ++index) {
      const std::string_view word = at(words[index]);
      const size_t first = std::min(word.find_first_not_of("(\"'`<[*#=-"), word.size());
      const size_t last = std::max(word.find_last_not_of(")\"'`>].,;:!?*#=-") + 1, first);
      const TextRange core{words[index].begin + first, words[index].begin + last};
      if (!is_prose(at(core)) && !judge_urls(KeyMeaning(""), core)) add(words[index]);
      if (index + 1 == words.size()) break;

      is_about_secret |= KeyMeaning(at(core)).is_secret;
      const std::string_view next = at(words[index + 1]);
      const bool is_label =
          word.ends_with(':') || word.ends_with('=') || is_among(" is was ", word);
      const bool is_last = index + 2 == words.size();
      if ((is_label && (is_about_secret || (is_last && word != "is")) &&
           !next.starts_with("http")) ||
          (is_last && (is_among(" password passphrase pass pw pwd pin secret token key ", word) ||
                       (is_about_secret && word.find('_') != kNowhere))))
        return add({words[index + 1].begin, words.back().end});
    }
  }

  void judge_code(TextRange range) {
    bool follows_secret_option = false;
    for (const TextRange& word : split_at(text_, range, " \t\r\n\"'`()[]{};|&<>\\")) {
      const std::string_view text = at(word);
      const size_t equals = text.find('=');
      const bool is_argument = std::exchange(follows_secret_option, false);
      if (judge_urls(KeyMeaning(""), word)) continue;
      if (is_argument ? !text.starts_with('$') : !reads_as_words(text) || names_password(text)) {
        add(equals != kNowhere && !is_argument && reads_as_words(text.substr(0, equals))
                ? TextRange{word.begin + equals + 1, word.end}
                : word);
      } else {
        follows_secret_option =
            text == "Bearer" ||
            ((text.starts_with('-') || text.ends_with('=')) && KeyMeaning(text).is_secret);
      }
    }
  }

  const bool is_strict_;  ///< A value is secret unless it is plainly not.
  const bool is_shell_;
  const std::string_view original_;
  std::string text_;  ///< With the references filled.
  const policy::SecretMatcher* matcher_;
  std::set<std::string> keys_;
  std::vector<TextRange> found_;
};

/// Of several assignments to a key, the last that is not commented out gets the bare key.
sys::Strings name_fields(const std::vector<Field>& fields) {
  std::map<std::string, size_t> effective;
  for (size_t index = 0; index < fields.size(); ++index) {
    if (!fields[index].key.empty() && !fields[index].is_commented)
      effective[fields[index].key] = index;
  }
  std::map<std::string, size_t> counts;
  sys::Strings names;
  for (const Field& field : fields) {
    const auto found = effective.find(field.key);
    const bool is_effective = found != effective.end() && found->second == names.size();
    names.push_back(is_effective ? field.key
                                 : sys::format("{}#{}", field.key, ++counts[field.key]));
  }
  return names;
}

}  // namespace

KeyFile find_secret_parts(Syntax syntax, std::string_view text,
                          const policy::SecretMatcher* matcher) {
  KeyFile file{parse_keys(syntax, text)};
  file.names = name_fields(file.fields);
  FieldJudge judge(syntax, text, file, matcher);
  for (size_t index = 0; index < file.fields.size(); ++index) {
    size_t count = 0;
    for (const TextRange& range : judge.secrets_in(file.fields[index])) {
      const std::string& name = file.names[index];
      file.secrets.push_back(
          {index, range,
           range == file.fields[index].range ? name : sys::format("{} {}", name, ++count)});
    }
  }
  return file;
}

bool names_secret(std::string_view key) { return KeyMeaning(key).is_secret; }

std::string mark_for(std::string_view file, std::string_view name) {
  return std::string(kMarkStart) + sys::sha256_hex(std::string(file) + '\0' + std::string(name))
                                       .substr(0, kMarkSize - kMarkStart.size());
}

bool is_placeholder_text(std::string_view text) {
  constexpr size_t kMaxPrefix = 20;
  const size_t start = text.find(kMarkStart);
  const auto is_of_prefix = [](char c) {
    return is_word_byte(c) || c == '-' || c == '_' || c == '.';
  };
  return start <= kMaxPrefix && text.size() == start + kMarkSize &&
         std::ranges::all_of(text, is_of_prefix) &&
         is_all_of(text.substr(start + kMarkStart.size()), "0123456789abcdef");
}

}  // namespace jail::secret_files
