#include "proxy/http/graphql.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "sys/codec.h"

namespace jail::proxy {
namespace {

[[noreturn]] void unreadable_graphql(const std::string& problem) {
  throw GraphqlError("its GraphQL " + problem);
}

/// Reads the outline of a document: its definitions, and the top-level fields of each.
class GraphqlDocument {
 public:
  explicit GraphqlDocument(std::string_view text) : rest_(text) { advance(); }

  void read(sys::Strings& mutations) {
    if (token_.empty()) unreadable_graphql("is empty");
    while (!token_.empty()) {
      const std::string_view kind = token_ == "{" ? "query" : read_heading();
      if (!accept("{")) unreadable_graphql("has a definition without fields");
      do {
        const std::string_view field = read_selection();
        if (kind == "mutation") mutations.emplace_back(field);
        if (kind == "subscription") mutations.push_back("subscription " + std::string(field));
      } while (!accept("}"));
    }
  }

 private:
  static bool is_name_character(char c) { return sys::is_alphanumeric(c) || c == '_'; }
  bool at_name() const { return !token_.empty() && is_name_character(token_.front()); }

  std::string_view read_heading() {
    const std::string_view kind = take_name();
    if (kind == "fragment") {
      take_name();
      if (!accept("on")) unreadable_graphql("has a fragment without a type");
      take_name();
    } else if (kind == "query" || kind == "mutation" || kind == "subscription") {
      if (at_name()) advance();
      skip_group("(");
    } else {
      unreadable_graphql("has a definition that is no operation");
    }
    skip_directives();
    return kind;
  }

  std::string_view read_selection() {
    std::string_view field = "...";
    if (accept("...")) {
      accept("on");
      if (at_name()) advance();
    } else {
      field = take_name();
      if (accept(":")) field = take_name();
      skip_group("(");
    }
    skip_directives();
    skip_group("{");
    return field;
  }

  void skip_directives() {
    while (accept("@")) {
      take_name();
      skip_group("(");
    }
  }

  void skip_group(std::string_view opening) {
    if (token_ != opening) return;
    constexpr std::string_view kOpening = "({[";
    constexpr std::string_view kClosing = ")}]";
    std::string expected;
    do {
      if (token_.empty()) unreadable_graphql("is cut short");
      if (const size_t kind = kOpening.find(token_.front()); kind != std::string_view::npos) {
        expected += kClosing[kind];
        if (expected.size() >= kMaxGraphqlDepth) unreadable_graphql("is nested too deeply");
      } else if (kClosing.find(token_.front()) != std::string_view::npos) {
        if (expected.back() != token_.front()) unreadable_graphql("has brackets that do not match");
        expected.pop_back();
      }
      advance();
    } while (!expected.empty());
  }

  std::string_view take_name() {
    if (!at_name()) unreadable_graphql("lacks a name");
    const std::string_view name = token_;
    advance();
    return name;
  }

  bool accept(std::string_view token) {
    const bool found = token_ == token;
    if (found) advance();
    return found;
  }

  void advance() {
    skip_ignored();
    size_t size = std::ranges::find_if_not(rest_, is_name_character) - rest_.begin();
    if (rest_.starts_with('"')) {
      size = string_size();
    } else if (rest_.starts_with("...")) {
      size = 3;
    } else if (size == 0 && !rest_.empty()) {
      if (std::string_view("!$&():=@[]{|}+-.").find(rest_.front()) == std::string_view::npos)
        unreadable_graphql("has a stray character");
      size = 1;
    }
    token_ = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }

  void skip_ignored() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n,"), rest_.size()));
      if (rest_.starts_with("\xef\xbb\xbf")) {
        rest_.remove_prefix(3);
        continue;
      }
      if (!rest_.starts_with('#')) return;
      std::string_view comment = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(comment.size());
      if (comment.ends_with('\r')) comment.remove_suffix(1);
      expect_one_line(comment);
    }
  }

  /// Parsers disagree on which characters end a line, and so a comment.
  static void expect_one_line(std::string_view text) {
    const auto is_control = [](char c) { return static_cast<uint8_t>(c) < ' ' && c != '\t'; };
    const auto has = [&](const char* ending) { return text.find(ending) != std::string::npos; };
    if (std::ranges::any_of(text, is_control) || has("\xc2\x85") || has("\xe2\x80\xa8") ||
        has("\xe2\x80\xa9")) {
      unreadable_graphql("has an odd line break in a comment or a string");
    }
  }

  size_t string_size() const {
    constexpr std::string_view kBlock = R"(""")";
    size_t end = 1;
    if (rest_.starts_with(kBlock)) {
      // Parsers disagree on where a block string with one of these ends.
      end = rest_.find_first_of("\"\\", kBlock.size());
      if (end == std::string_view::npos || !rest_.substr(end).starts_with(kBlock))
        unreadable_graphql("has a block string with a quote or a backslash; use a variable");
      end += kBlock.size();
    } else {
      while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
      if (end >= rest_.size()) unreadable_graphql("is cut short");
      expect_one_line(rest_.substr(0, ++end));
    }
    if (rest_.substr(end).starts_with('"')) unreadable_graphql("has two strings that touch");
    return end;
  }

  std::string_view rest_;
  std::string_view token_;  // Empty at the end.
};

/// Takes the events of nlohmann's SAX parser, which shows repeated keys and builds no tree.
class GraphqlEnvelope {
 public:
  using Json = nlohmann::json;

  sys::Strings mutations;

  bool null() { return value(); }
  bool boolean(bool /*value*/) { return value(); }
  bool number_integer(Json::number_integer_t /*value*/) { return value(); }
  bool number_unsigned(Json::number_unsigned_t /*value*/) { return value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return value(); }
  bool binary(Json::binary_t& /*value*/) { return value(); }
  bool string(std::string& text) {
    if (!std::exchange(document_is_next_, false)) return value();
    GraphqlDocument(text).read(mutations);
    return true;
  }

  bool start_object(size_t /*size*/) {
    if (depth_ + 1 != request_depth_) return value() && descend();
    keys_.clear();
    return descend();
  }
  bool key(std::string& name) {
    if (depth_ != request_depth_) return true;
    // Any other key could name a stored document, or be taken for "query" in another letter case.
    if (name != "query" && name != "variables" && name != "operationName") {
      throw GraphqlError("its key \"" + sys::printable(name.substr(0, 40)) +
                         "\" could name a persisted query");
    }
    if (sys::contains(keys_, name)) throw GraphqlError("it repeats the key " + name);
    keys_.push_back(name);
    document_is_next_ = name == "query";
    return true;
  }
  bool end_object() {
    if (depth_-- == request_depth_ && !sys::contains(keys_, "query")) no_document();
    return true;
  }

  bool start_array(size_t /*size*/) {
    if (depth_ > 0) return value() && descend();
    request_depth_ = 2;
    return descend();
  }
  bool end_array() {
    if (--depth_ == 0 && keys_.empty()) no_document();
    return true;
  }

  static bool parse_error(size_t /*at*/, const std::string& /*token*/,
                          const Json::exception& /*error*/) {
    return false;
  }

 private:
  [[noreturn]] static void no_document() { throw GraphqlError("it has no GraphQL document"); }

  /// For any value but a request or its document.
  bool value() const {
    if (depth_ < request_depth_ || document_is_next_) no_document();
    return true;
  }

  bool descend() {
    if (++depth_ > kMaxGraphqlDepth) throw GraphqlError("its JSON is nested too deeply");
    return true;
  }

  size_t depth_ = 0;
  size_t request_depth_ = 1;  // 2 in a batch.
  sys::Strings keys_;         // Of the latest request.
  bool document_is_next_ = false;
};

}  // namespace

sys::Strings graphql_mutations(std::string_view json) {
  if (json.size() > kMaxGraphqlSize) throw GraphqlError("it is over 1 MiB");
  GraphqlEnvelope envelope;
  // nlohmann's parser takes a NUL for the end of its input.
  if (json.find('\0') != std::string_view::npos || !nlohmann::json::sax_parse(json, &envelope))
    throw GraphqlError("its body is not JSON");
  return std::move(envelope.mutations);
}

}  // namespace jail::proxy
