#include "proxy/http/parser.h"

// Some of Beast's assertions depend on the input. They must end a connection, not the proxy.
#define BOOST_ENABLE_ASSERT_HANDLER
#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>
#include <charconv>
#include <limits>

#include "net/bounds.h"
#include "sys/format.h"

namespace jail::proxy {

/// Hides that Beast's parsers for requests and for responses are different types.
class HttpParser::Engine {
 public:
  virtual ~Engine() = default;
  /// Returns how much of `input` it used. Chunks are appended to `output`.
  virtual size_t feed(std::string_view input, std::string& output) = 0;
  virtual bool reads_chunks() const = 0;
  virtual bool finished() const = 0;

  bool framed = true;
};

namespace {

namespace http = boost::beast::http;
using Code = boost::beast::error_code;
using Text = boost::beast::string_view;

[[noreturn]] void malformed(std::string_view problem) {
  throw net::Failure(net::Failure::Kind::malformed, sys::format("malformed HTTP: {}", problem));
}

[[noreturn]] void too_large() {
  throw net::Failure(
      net::Failure::Kind::too_large,
      sys::format("the HTTP header is larger than {} KiB", net::kMaxGreeting / 1024));
}

template <bool IsRequest>
class BeastEngine final : public HttpParser::Engine, http::basic_parser<IsRequest> {
 public:
  explicit BeastEngine(HttpHead& head) : head_(head) {
    this->header_limit(net::kMaxGreeting);
    this->body_limit(std::numeric_limits<uint64_t>::max());
  }

  size_t feed(std::string_view input, std::string& output) override {
    // Beast cannot resume from a prefix of the shortest chunked body, which is "0" and two CRLFs.
    if (in_body_ && !has_chunk_ && input.size() < 5) return 0;
    output_ = &output;
    Code code;
    const size_t used = this->put(boost::asio::const_buffer(input.data(), input.size()), code);
    output_ = nullptr;
    if (code && code != http::error::need_more) malformed(code.message());
    return used;
  }
  bool reads_chunks() const override { return this->chunked(); }
  bool finished() const override { return this->is_done(); }

 private:
  void on_request_impl(http::verb /*verb*/, Text method, Text target, int version,
                       Code& /*code*/) override {
    head_.method = method;
    head_.target = target;
    head_.minor_version = version % 10;
  }
  void on_response_impl(int status, Text reason, int version, Code& /*code*/) override {
    head_.status = status;
    head_.reason = reason;
    head_.minor_version = version % 10;
  }
  void on_field_impl(http::field field, Text name, Text value, Code& /*code*/) override {
    if (!in_body_) {
      head_.fields.push_back({name, value});
    } else if (field != http::field::host && field != http::field::content_length &&
               field != http::field::transfer_encoding) {
      trailers_.append(name).append(": ").append(value).append("\r\n");
    }
  }
#if BOOST_VERSION >= 109000  // Earlier versions pass trailers to on_field_impl.
  void on_trailer_field_impl(http::field field, Text name, Text value, Code& code) override {
    on_field_impl(field, name, value, code);
  }
#endif
  size_t on_chunk_body_impl(uint64_t /*remain*/, Text body, Code& /*code*/) override {
    if (!framed) {
      output_->append(body);
    } else if (!body.empty()) {
      output_->append(sys::format("{:x}\r\n", body.size())).append(body).append("\r\n");
    }
    return body.size();
  }
  void on_finish_impl(Code& /*code*/) override {
    if (framed) output_->append("0\r\n").append(trailers_).append("\r\n");
  }
  void on_header_impl(Code& /*code*/) override { in_body_ = true; }
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, Code& /*code*/) override {}
  size_t on_body_impl(Text /*body*/, Code& /*code*/) override { return 0; }
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Code& /*code*/) override {
    has_chunk_ = true;
  }

  HttpHead& head_;
  std::string* output_ = nullptr;
  std::string trailers_;
  bool in_body_ = false;
  bool has_chunk_ = false;
};

}  // namespace

HttpParser::HttpParser(Expect expect) : expect_(expect) {
  if (expect == Expect::request) {
    engine_ = std::make_unique<BeastEngine<true>>(head_);
  } else {
    engine_ = std::make_unique<BeastEngine<false>>(head_);
  }
}

HttpParser::~HttpParser() = default;

// Beast reports no error before it has seen an empty line, which a client of another protocol never
// sends. Scanning the head here gives that client its error at once.
bool HttpParser::parse_head(std::string& input) {
  if (scanned_ == 0) {
    input.erase(0, input.find_first_not_of("\r\n"));
    if (!input.empty() && !is_token_character(input.front())) malformed("this is not HTTP");
  }
  for (;;) {
    const size_t newline = input.find('\n', scanned_);
    scanned_ = newline == std::string::npos ? input.size() : newline + 1;
    if (scanned_ > net::kMaxGreeting) too_large();
    if (newline == std::string::npos) return false;
    if (input[newline - 1] != '\r') malformed("a line does not end in CR LF");
    if (input[newline - 2] == '\n') break;
  }
  std::string no_body;
  if (engine_->feed(std::string_view(input).substr(0, scanned_), no_body) != scanned_) {
    malformed("the header is incomplete");
  }
  // Many short fields take far more room than their text.
  const size_t size = scanned_ + head_.fields.capacity() * sizeof(HttpHead::Field);
  if (size > net::kSmallBuffer && net::Claim::all_spent()) {
    head_ = {};
    throw net::Failure(net::Failure::Kind::too_large, "too many large HTTP headers are waiting");
  }
  input.erase(0, scanned_);
  if (net::Claim::all_spent()) input.shrink_to_fit();
  claim_.emplace(size + input.capacity());
  settle_framing();
  return true;
}

void HttpParser::settle_framing() {
  const bool request = expect_ == Expect::request;
  if (!request && (expect_ == Expect::response_without_body || head_.status < 200 ||
                   head_.status == 204 || head_.status == 304)) {
    return;
  }
  const sys::Strings lengths = head_.values("Content-Length");
  const sys::Strings codings = head_.values("Transfer-Encoding");
  if (!codings.empty()) {
    if (!lengths.empty() || head_.minor_version == 0 || codings.size() > 1 ||
        sys::lower(codings.front()) != "chunked" || !engine_->reads_chunks()) {
      malformed("the body's length is ambiguous");
    }
    framing_ = Framing::chunked;
    head_.set("Transfer-Encoding", "chunked");
  } else if (!lengths.empty()) {
    const std::string& text = lengths.front();
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), length_);
    if (error != std::errc{} || stop != text.data() + text.size() ||
        lengths != sys::Strings(request ? 1 : lengths.size(), text)) {
      malformed("the body's length is ambiguous");
    }
    head_.set("Content-Length", std::to_string(length_));
  } else if (!request) {
    framing_ = Framing::until_close;
  }
}

bool HttpParser::parse_content(std::string& input, std::string& output) {
  engine_->framed = false;
  return parse_chunks(input, output);
}

bool HttpParser::parse_chunks(std::string& input, std::string& output) {
  std::string_view rest = input;
  while (!rest.empty() && !engine_->finished()) {
    const size_t used = engine_->feed(rest, output);
    if (used == 0) break;
    rest.remove_prefix(used);
  }
  input.erase(0, input.size() - rest.size());
  if (!engine_->finished() && input.size() > net::kMaxGreeting) too_large();
  return engine_->finished();
}

}  // namespace jail::proxy

void boost::assertion_failed(const char* /*condition*/, const char* /*function*/,
                             const char* /*file*/, long /*line*/) {
  jail::proxy::malformed("it cannot be read");
}

void boost::assertion_failed_msg(const char* condition, const char* /*message*/,
                                 const char* function, const char* file, long line) {
  assertion_failed(condition, function, file, line);
}
