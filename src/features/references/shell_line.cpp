#include "features/references/shell_line.h"

#include <algorithm>
#include <climits>
#include <map>
#include <utility>

#include "sys/codec.h"

namespace jail::references {
namespace {

constexpr int kMaxSubstitutionDepth = 8;
/// A longer value counts as unknown, or a short line could take much memory.
constexpr size_t kMaxValueSize = 1024;

size_t end_of_name(std::string_view text, size_t at) {
  while (at < text.size() && (sys::is_alphanumeric(text[at]) || text[at] == '_')) ++at;
  return at;
}

class LineReader {
 public:
  LineReader(std::string_view text, const Lookup& lookup, int depth)
      : text_(text), lookup_(lookup), depth_(depth) {}

  std::vector<Words> commands() {
    while (at_ < text_.size()) step();
    end_command();
    return std::move(commands_);
  }

  Word whole_word() {
    read_tilde();
    while (at_ < text_.size()) text_[at_] == '$' ? read_dollar() : add(text_[at_++]);
    return word_.value_or(Word());
  }

 private:
  void step() {
    const char c = text_[at_];
    if (c == '$') return read_dollar();
    if (c == '`') return read_substitution(at_ + 1, text_.find('`', at_ + 1));
    if (c == '~' && !is_quoted_ && (!word_ || word_->host.ends_with('=')) && read_tilde()) return;
    ++at_;
    if (c == '\\' && at_ < text_.size()) {
      if (const char next = text_[at_++]; next != '\n') add(next);
    } else if (c == '"') {
      is_quoted_ = !is_quoted_;
      add(Word());
    } else if (is_quoted_) {
      add(c);
    } else {
      read_unquoted(c);
    }
  }

  void read_unquoted(char c) {
    if (c == '\'') {
      add(Word::plain(std::string(take_until('\''))));
    } else if (c == '#' && !word_) {
      take_until('\n');
      end_command();
    } else if (c == '>') {
      end_word();
      is_output_ = true;
      if (text_.substr(at_).starts_with('&')) ++at_;
    } else if (std::string_view(" \t\r<").find(c) != std::string_view::npos) {
      end_word();
    } else if (std::string_view(";&|()\n").find(c) != std::string_view::npos) {
      end_command();
    } else {
      add(c);
    }
  }

  std::string_view take_until(char last) {
    const size_t end = std::min(text_.find(last, at_), text_.size());
    const std::string_view taken = text_.substr(at_, end - at_);
    at_ = std::min(end + 1, text_.size());
    return taken;
  }

  bool read_tilde() {
    const std::string_view rest = text_.substr(at_);
    if (rest != "~" && !rest.starts_with("~/") && !rest.starts_with("~ ")) return false;
    ++at_;
    add(value_of("HOME").value_or(Word{.is_known = false}));
    return true;
  }

  /// The position of the bracket that closes the one at `open`.
  size_t closing(size_t open) const {
    const char close = text_[open] == '(' ? ')' : '}';
    size_t at = open;
    for (int level = 0; at < text_.size(); ++at) {
      if (text_[at] == text_[open]) ++level;
      if (text_[at] == close && --level == 0) break;
    }
    return at;
  }

  void read_dollar() {
    const std::string_view rest = text_.substr(at_);
    if (rest.starts_with("$(")) return read_substitution(at_ + 2, closing(at_ + 1));
    const bool is_braced = rest.starts_with("${");
    const size_t begin = at_ + (is_braced ? 2 : 1);
    const size_t name_end = end_of_name(text_, begin);
    const size_t end = is_braced ? closing(at_ + 1) : name_end;
    at_ = std::min(is_braced ? end + 1 : end, text_.size());
    if (end == begin) return add('$');

    std::optional<Word> value = value_of(std::string(text_.substr(begin, name_end - begin)));
    const std::string_view modifier = text_.substr(name_end, end - name_end);
    if ((modifier.starts_with(":-") || modifier.starts_with('-')) &&
        depth_ < kMaxSubstitutionDepth) {
      Word fallback =
          LineReader(modifier.substr(modifier.find('-') + 1), lookup_, depth_ + 1).whole_word();
      if (value && value->inside.empty()) value->inside = fallback.inside;
      if (!value) value = std::move(fallback);
    } else if (!modifier.empty()) {
      value.reset();
    }
    if (value && value->host.size() > kMaxValueSize) value.reset();
    add(value.value_or(Word{.is_known = false}));
  }

  void read_substitution(size_t begin, size_t end) {
    end = std::min(end, text_.size());
    at_ = std::min(end + 1, text_.size());
    add(Word{.is_known = false});
    if (depth_ == kMaxSubstitutionDepth) return;
    const Lookup lookup = [this](const std::string& name) { return value_of(name); };
    for (auto& inner : LineReader(text_.substr(begin, end - begin), lookup, depth_ + 1).commands())
      commands_.push_back(std::move(inner));
  }

  std::optional<Word> value_of(const std::string& name) const {
    const auto own = assigned_.find(name);
    return own == assigned_.end() ? lookup_(name) : own->second;
  }

  void add(char c) {
    if (!word_) word_.emplace();
    word_->host += c;
    word_->inside += c;
  }

  void add(const Word& part) {
    if (!word_) word_.emplace();
    // Assignments can double a value again and again.
    const bool fits = word_->host.size() < PATH_MAX && word_->inside.size() < PATH_MAX;
    word_->is_known = word_->is_known && part.is_known && fits;
    if (!fits) return;
    word_->host += part.host;
    word_->inside += part.inside;
    for (const auto& name : part.variables) {
      if (!sys::contains(word_->variables, name)) word_->variables.push_back(name);
    }
  }

  void end_word() {
    if (!word_) return;
    Word word = *std::exchange(word_, std::nullopt);
    if (std::exchange(is_output_, false)) return;
    const size_t equals = end_of_name(word.host, 0);
    const bool can_assign = words_.empty() || words_.front().host == "export";
    if (can_assign && equals > 0 && word.host[equals] == '=') {
      const std::string name = word.host.substr(0, equals);
      word.host.erase(0, equals + 1);
      word.inside.erase(0, equals + 1);
      assigned_[name] = std::move(word);
    } else {
      words_.push_back(std::move(word));
    }
  }

  void end_command() {
    end_word();
    is_output_ = false;
    if (!words_.empty()) commands_.push_back(std::exchange(words_, {}));
  }

  std::string_view text_;
  const Lookup& lookup_;
  int depth_;
  size_t at_ = 0;
  bool is_quoted_ = false;
  bool is_output_ = false;  ///< The next word is a file that the command writes.
  std::optional<Word> word_;
  Words words_;
  std::vector<Words> commands_;
  std::map<std::string, Word> assigned_;
};

}  // namespace

std::vector<Words> commands_in(std::string_view line, const Lookup& lookup) {
  return LineReader(line, lookup, 0).commands();
}

Word expand_word(std::string_view text, const Lookup& lookup) {
  return LineReader(text, lookup, 0).whole_word();
}

}  // namespace jail::references
