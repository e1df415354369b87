#include "proxy/http/approval.h"

#include <algorithm>
#include <array>

#include "proxy/http/request_rules.h"
#include "sys/format.h"

namespace jail::proxy {
namespace {

// With these, the largest question fits on a screen of 80 columns and 24 rows.
constexpr size_t kQuotedWidth = 72;
constexpr size_t kUrlRows = 3;
constexpr size_t kFieldRows = 2;
constexpr size_t kBodyRows = 7;

/// Adds up to `rows` lines, and one more that says how much is left out. Each byte outside ASCII is
/// escaped, so that no two texts look the same and each character takes one column.
void quote_rows(std::string_view text, size_t rows, std::string_view margin, sys::Strings& lines) {
  for (; rows > 0 && !text.empty(); --rows) {
    std::string line(margin);
    for (; !text.empty(); text.remove_prefix(1)) {
      const char c = text.front();
      std::string shown(1, c);
      if (c < ' ' || c > '~') shown = sys::format("\\x{:02x}", static_cast<uint8_t>(c));
      if (c == '\n') shown = "\\n";
      if (c == '\\') shown = "\\\\";
      if (line.size() + shown.size() > kQuotedWidth) break;
      line += shown;
    }
    lines.push_back(std::move(line));
  }
  if (!text.empty()) lines.push_back(sys::format("and {} more bytes, NOT SHOWN", text.size()));
}

/// The header fields that could change what the request does. Values that may be secrets are
/// hidden.
std::string telling_fields(const HttpHead& head) {
  const sys::Strings routine = {"host",           "accept",     "accept-encoding", "connection",
                                "content-length", "user-agent", "accept-language"};
  sys::Strings fields;
  for (const auto& field : head.fields) {
    const std::string name = sys::lower(field.name);
    if (sys::contains(routine, name)) continue;
    const bool is_secret =
        std::ranges::any_of(std::array{"auth", "cookie", "key", "token", "secret", "password"},
                            [&](const char* word) { return name.find(word) != std::string::npos; });
    fields.push_back(field.name + ": " + (is_secret ? "..." : field.value));
  }
  return sys::join(fields, "; ");
}

}  // namespace

sys::Task<> await_approval(const OutgoingRequest& request, Forwarding& forwarding) {
  HttpHead& head = request.reader.head();
  head.settle_fields();
  co_await forwarding.hold_body(request.reader, kMaxApprovedBody);
  const std::string_view body = forwarding.body ? std::string_view(*forwarding.body) : "";
  const policy::Endpoint& target = request.permit.target();
  const std::string authority =
      target.port == (request.tls ? 443 : 80) ? target.host.text() : target.str();

  sys::Strings lines;
  quote_rows(sys::format("{} {}://{}{}", sys::join(request.judged->methods, " as "),
                         request.tls ? "https" : "http", authority, head.target),
             kUrlRows, "", lines);
  quote_rows(telling_fields(head), kFieldRows, "", lines);
  if (!body.empty()) lines.push_back(sys::format("with a body of {} bytes:", body.size()));
  quote_rows(body, kBodyRows, "| ", lines);

  auto asking = request.permit.ask_user(sys::format("send this request to {}?", authority),
                                        std::move(lines), request.reader.source());
  const bool approved = co_await asking;
  if (approved) co_return;
  throw request.permit.refuse(
      *request.judged,
      describe_request(*request.judged) + " needs the user's approval, and did not get it");
}

}  // namespace jail::proxy
