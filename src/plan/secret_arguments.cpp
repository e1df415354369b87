#include "plan/secret_arguments.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace jail::plan {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr size_t kMaxOptionSize = 80;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// The short option in which a program, or a subcommand such as `docker login`, takes a password.
std::string_view password_option_of(std::string_view word, std::string_view previous) {
  const std::string_view name = word.substr(word.rfind('/') + 1);
  if (name == "redis-cli") return "-a";
  // As in `find -name login -print`.
  if (name == "login" && (previous.starts_with('-') || previous.ends_with("grep"))) return "";
  return name.starts_with("mysql") || name.starts_with("mariadb") ||
                 is_one_of(name, {"sshpass", "mongosh", "login"})
             ? "-p"
             : "";
}

/// False for a variable, a path, the next option, and what has been redacted already.
bool could_be_secret(std::string_view value) {
  return !value.empty() && !value.starts_with("--") && !value.starts_with("./") &&
         !value.starts_with("~/") && !value.starts_with("...") && !value.starts_with("[redacted") &&
         value.find_first_of("$`<>|&;") != 0;
}

/// Moves `at` past opening quotes, which a shell within a shell writes as '\'' or \". Returns the
/// last of them, or NUL.
char skip_quotes(std::string_view text, size_t& at) {
  char quote = '\0';
  for (size_t next = at; next < text.size(); ++next) {
    if (text[next] == '\\') continue;
    if (text[next] != '"' && text[next] != '\'') break;
    quote = text[next];
    at = next + 1;
  }
  return quote;
}

/// Reads the words of a command line in order.
class PositionReader {
 public:
  PositionReader(const policy::SecretMatcher& matcher, std::string_view replacement)
      : matcher_(matcher), replacement_(replacement) {}

  std::string redact(std::string_view argument) {
    const bool is_script = previous_.starts_with('-') && previous_.ends_with('c');
    std::string result;
    size_t done = 0;
    size_t at = argument.find_first_not_of(kBlanks);
    for (bool first = true; at < argument.size(); first = false) {
      size_t end = std::min(argument.find_first_of(kBlanks, at), argument.size());
      const char quote = skip_quotes(argument.substr(0, end), at);
      const std::string_view word = argument.substr(at, end - at);
      // A value that is an argument of its own, or the whole of one, may have spaces.
      const bool to_end = (first && !is_script && quote == '\0') || previous_ == "cookie:";
      const bool goes_on =
          end < argument.size() && (quote != '\0' ? !word.ends_with(quote) : to_end);
      if (const auto offset = secret_start(word, goes_on)) {
        const size_t begin = at + *offset;
        const auto [from, to] = extent(argument, begin, end, quote, to_end);
        if (could_be_secret(argument.substr(from, to - from))) {
          result.append(argument.substr(done, from - done)).append(replacement_);
          done = to;
          end = std::max(end, to);
        }
      }
      remember(word);
      if (argument.substr(end).starts_with('\n') && !word.ends_with('\\')) password_option_ = {};
      at = argument.find_first_not_of(kBlanks, end);
    }
    return result.append(argument.substr(done));
  }

 private:
  /// Where the value at `begin` lies, without its quotes. Its word ends at `end`, and was opened by
  /// `quote`, if that is not NUL.
  static std::pair<size_t, size_t> extent(std::string_view text, size_t begin, size_t end,
                                          char quote, bool to_end) {
    // The quote that opened the word closes it, as in: grep "password=" FILE
    if (quote != '\0' && begin + 1 == end && text[begin] == quote) return {begin, begin};
    if (const char own = skip_quotes(text.substr(0, end), begin); own != '\0') quote = own;
    // Searching for the end of a value that stays would make the time quadratic.
    if (!could_be_secret(text.substr(begin, kMaxOptionSize))) return {begin, begin};
    if (quote != '\0') return {begin, std::min(text.find(quote, begin), text.size())};
    if (to_end) return {begin, std::min(text.find_first_of("\"'\n", begin + 1), text.size())};
    return {begin, std::min(text.substr(0, end).find_first_of("\"';&)", begin), end)};
  }

  bool names_secret(std::string_view name) const {
    return name.size() <= kMaxOptionSize && (name == "KEY" || matcher_.is_secret_name(name));
  }

  /// Where in `word` a secret starts. With `goes_on`, the blank after it is quoted.
  std::optional<size_t> secret_start(std::string_view word, bool goes_on) const {
    const auto after = [&](char separator) {
      const size_t at = word.find(separator);
      return at == word.npos ? std::nullopt : std::optional(at + 1);
    };
    const bool is_scheme = is_one_of(sys::lower(word.substr(0, 8)), {"bearer", "basic", "token"});
    // Cookies are pairs, and `docker build --secret id=NAME,src=FILE` only says where one is.
    const bool is_other = previous_ == "cookie:"
                              ? word.find('=') == word.npos
                              : previous_ == "--secret" && word.starts_with("id=");
    if (expects_value_ && !is_scheme && !is_other && !word.starts_with('-')) return 0;
    if (is_one_of(previous_, {"-u", "--user", "--proxy-user"}) || word.starts_with("--user=")) {
      // Not the user and group in `docker run -u 1000:1000`.
      if (word.find_first_not_of("0123456789:") != word.npos && word.find("://") == word.npos &&
          before_previous_ != "run" && before_previous_ != "exec")
        return after(':');
    }
    if (previous_ == "-b" && !is_one_of(before_previous_, {"checkout", "clone", "add"}) &&
        word.find('=') != word.npos)
      return after('=');
    if (!password_option_.empty() && word.starts_with(password_option_) && word.size() > 2)
      return 2;
    for (const std::string_view parameter : {"?key=", "&key="}) {
      if (const size_t at = word.find(parameter); at != word.npos) return at + parameter.size();
    }
    const auto value = after('=');
    if (!value || !names_secret(word.substr(0, *value - 1))) return std::nullopt;
    const std::string_view rest = word.substr(*value);
    const bool is_quoted = goes_on || rest.find_first_of("\"'\\") == 0;
    return is_quoted || matcher_.is_literal(rest) ? value : std::nullopt;
  }

  void remember(std::string_view word) {
    std::string lower = sys::lower(word.substr(0, kMaxOptionSize));
    const bool is_option = word.starts_with('-') && word.find('=') == word.npos;
    const bool is_header = lower.ends_with("authorization:") || lower == "cookie:";
    expects_value_ = (expects_value_ && is_one_of(lower, {"bearer", "basic", "token"})) ||
                     is_header || (!password_option_.empty() && word == password_option_) ||
                     (is_option && !word.starts_with("--no-") && !word.starts_with("--with-") &&
                      word.size() > 2 && names_secret(word));
    if (const auto option = password_option_of(word, previous_); !option.empty()) {
      password_option_ = option;
    } else if (word.ends_with(';') || is_one_of(word, {"&&", "||", "|"}) ||
               word.starts_with(password_option_)) {
      password_option_ = {};
    }
    before_previous_ = std::exchange(previous_, std::move(lower));
  }

  const policy::SecretMatcher& matcher_;
  std::string_view replacement_;
  std::string previous_;  ///< In lower case.
  std::string before_previous_;
  std::string_view password_option_;
  bool expects_value_ = false;
};

}  // namespace

void redact_by_position(sys::Strings& arguments, const policy::SecretMatcher& matcher,
                        std::string_view replacement) {
  PositionReader reader(matcher, replacement);
  for (auto& argument : arguments) argument = reader.redact(argument);
}

}  // namespace jail::plan
