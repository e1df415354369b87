// HTTP as the proxy and the broker read it, and the masking of what comes back.
#include <algorithm>

#include "features/credentials/proxy/form.h"
#include "features/credentials/proxy/oauth.h"
#include "features/credentials/proxy/presented_keys.h"
#include "features/credentials/proxy/sigv4.h"
#include "features/credentials/proxy/websocket.h"
#include "fuzz/playback.h"
#include "proxy/http/reader.h"
#include "sys/codec.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using Expect = proxy::HttpParser::Expect;

struct HttpMessage {
  std::string head;
  std::string content;
  std::string rest;

  bool operator==(const HttpMessage&) const = default;
};

std::optional<HttpMessage> read_message(Pieces pieces, Expect expect) {
  return attempt([&] {
    Playback peer(std::move(pieces));
    proxy::HttpReader reader(peer, expect);
    if (!result_of(reader.read_head())) throw sys::Error("there is none");
    const proxy::HttpHead& head = reader.head();
    std::string words = head.method + head.target + head.reason;
    for (const auto& [name, value] : head.fields) words += name + value;
    HOLDS(words.find_first_of("\r\n\0"s) == std::string::npos);
    std::string content = result_of(reader.collect(1 << 20));
    return HttpMessage{head.str(), std::move(content), peer.rest()};
  });
}

/// The message as the next hop gets it.
std::string passed_on(std::string input, Expect expect) {
  proxy::HttpParser parser(expect);
  HOLDS(parser.parse_head(input));
  std::string output = parser.head().str();
  if (parser.framing() == proxy::HttpParser::Framing::chunked)
    HOLDS(parser.parse_chunks(input, output));
  return output + input;
}

template <Expect Kind>
bool http_message(std::string_view input) {
  const auto message = read_message({input}, Kind);
  HOLDS(read_message(pieces_of(input), Kind) == message);
  if (message) HOLDS(read_message({passed_on(std::string(input), Kind)}, Kind) == message);
  return message.has_value();
}

const Target kHttpRequest(
    "http_request", http_message<Expect::request>,
    {"CONNECT example.com:443 HTTP/1.1\r\nHost: example.com:443\r\n\r\n\x16\x03",
     "POST http://a.test/x?y HTTP/1.0\r\nContent-Length: 3\r\nA: b\r\n c\r\n\r\nabcGET",
     "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
     "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3;a=\"b\"\r\nabc\r\n0\r\nT: "
     "u\r\n\r\nGET"});

const Target kHttpResponse(
    "http_response", http_message<Expect::response>,
    {"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: keep-alive, x\r\n\r\nokHTTP",
     "HTTP/1.0 404 Not Found\r\n\r\nuntil the end", "HTTP/1.1 101 \r\nUpgrade: websocket\r\n\r\n",
     "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n02;x\r\nbc\r\n0\r\n\r\n"});

void check_signing(proxy::HttpHead head, const policy::Request& request, const std::string& body) {
  const auto claim = credentials::sigv4::Claim::of(head);
  if (!claim) return;
  credentials::sigv4::is_listed({"sts:GetCallerIdentity"}, *claim, head, request, body);
  auto text = attempt([&] {
    credentials::sigv4::sign(head, request, *claim, {"ID", "secret", "token"}, "hash");
    return head.str();
  });
  if (!text) return;
  HOLDS(head.values("Authorization").size() == 1);
  HOLDS(head.values("X-Amz-Security-Token") == sys::Strings{"token"});
}

/// The body is all that follows the head, so that a change to it need not change a length.
bool brokered_request(std::string_view input) {
  std::string body(input);
  proxy::HttpParser parser(Expect::request);
  if (!attempt([&] { return parser.parse_head(body); }).value_or(false)) return false;
  proxy::HttpHead& head = parser.head();
  const auto lengths = head.values("Content-Length");
  head.drop_hop_by_hop();
  HOLDS(head.values("Content-Length") == lengths && head.values("Proxy-Authorization").empty());

  const credentials::Form form = credentials::parse_form(body);
  HOLDS(credentials::parse_form(credentials::print_form(form)) == form);
  credentials::TokenRequest::recognise({.refresh_placeholder = "held"}, head, body);

  const auto request = policy::Request::parse(head.method, head.target);
  if (!request) return false;
  // What is sent on is what was judged.
  const auto sent = policy::Request::parse(head.method, request->path + request->query);
  HOLDS(sent && sent->path == request->path && sent->lenient == request->lenient);
  HOLDS(!sys::contains(request->strict, "..") && !sys::contains(request->lenient, ".."));
  check_signing(head, *request, body);
  return true;
}

const Target kBrokeredRequest(
    "brokered_request", brokered_request,
    {"POST /a/../?b=%41 HTTP/1.1\r\nHost: h\r\nX-Amz-Date: 1\r\nAuthorization: AWS4-HMAC-SHA256 "
     "Credential=k/d/r/sts/aws4_request, SignedHeaders=host, Signature=0\r\n\r\nAction=Get+It&a",
     "POST /%2e/t;x HTTP/1.1\r\nContent-Type: json\r\nConnection: a\r\n\r\n"
     R"({"grant_type":"refresh_token","refresh_token":"held"})"});

constexpr const char* kSecret = "sk/0123456789abcdef";

const credentials::Masks& masks() {
  static const credentials::Masks one = [] {
    credentials::Masks made;
    made.add(kSecret, "<held>");
    return made;
  }();
  return one;
}

bool masked_flow(std::string_view input) {
  for (const auto length : {credentials::Masks::Length::free, credentials::Masks::Length::fixed}) {
    credentials::MaskedFlow flow(masks(), length);
    std::string output;
    for (const auto piece : pieces_of(input)) output += flow.pass(std::string(piece), false);
    output += flow.pass("", true);
    HOLDS(!has(output, kSecret) && !has(output, sys::percent_encode(kSecret)));
    if (length == credentials::Masks::Length::fixed) HOLDS(output.size() == input.size());
  }
  return has(input, kSecret);
}

const Target kMask("mask", masked_flow,
                   {"a "s + kSecret + kSecret, "sk%2F0123456789abcdef sk\\/0123456789abcdef",
                    "c2svMDEyMzQ1Njc4OWFiY2RlZg=="});

/// Whatever else a request holds, the key in its own header is found.
bool presented_keys(std::string_view input) {
  const std::string text(input);
  const proxy::HttpHead head{.fields = {{"Authorization", text},
                                        {"Cookie", text},
                                        {"Set-Cookie", text},
                                        {"Location", text},
                                        {"Sec-WebSocket-Protocol", text},
                                        {"X-Api-Key", kSecret}}};
  const policy::Request request{.query = "?" + text};
  const auto keys = credentials::keys_in_head(head, request, {});
  HOLDS(std::ranges::find(keys, kSecret, &credentials::FoundKey::value) != keys.end());
  HOLDS(!credentials::is_generated_placeholder(text + kSecret));
  HOLDS(!credentials::keys_in_response_head(head).empty());
  const credentials::RequestFields fields(head, request, text);
  return fields.is_grant || !credentials::tokens_in_answer(text).empty();
}

const Target kPresentedKeys("presented_keys", presented_keys,
                            {"grant_type=authorization_code&code=1",
                             R"({"a_token": "b", "c": [{}]})", "Basic YTpi",
                             "AWS4-HMAC-SHA256 Credential=a/b", "bearer, a-key.b"});

std::optional<std::string> masked_frames(const Pieces& pieces) {
  return attempt([&] {
    credentials::FrameMask frames(masks());
    std::string input;
    std::string output;
    for (const auto piece : pieces) output += frames.pass(input += piece);
    return output;
  });
}

bool websocket(std::string_view input) {
  const auto whole = masked_frames({input});
  const auto pieced = masked_frames(pieces_of(input));
  HOLDS(whole.has_value() == pieced.has_value());
  if (!whole || !pieced) return false;
  HOLDS(whole->size() <= input.size() && pieced->size() <= input.size());
  // Only content has changed, so what comes out is frames again.
  HOLDS(masked_frames({*pieced}).has_value());
  return *whole != input;
}

const Target kWebSocket("websocket", websocket,
                        {"\x81\x13"s + kSecret,
                         "\x01\x03sk/\x89\x01p\x80\x10"
                         "0123456789abcdef",
                         "\x82\x7e\0\x02hi\x82\x7f\0\0\0\0\0\0\0\x01!"s});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
