#include "proxy/sniff.h"

#include <algorithm>

#include "net/bounds.h"
#include "proxy/http/head.h"

namespace jail::proxy {
namespace {

constexpr size_t kNone = std::string_view::npos;

// Some servers skip a record of another type, such as a warning, to get to the hello.
bool is_tls_record_type(char byte) { return byte >= 20 && byte <= 24; }

Protocol sniff_text(std::string_view bytes, bool web) {
  constexpr std::string_view kBlank = " \t\r\n\v\f";
  const bool full = bytes.size() >= net::kMaxGreeting;
  const Protocol unfinished = !full ? Protocol::undecided : web ? Protocol::http : Protocol::other;
  bytes.remove_prefix(std::min(bytes.find_first_not_of(kBlank), bytes.size()));
  const auto* method_end = std::ranges::find_if_not(bytes, is_token_character);
  if (method_end == bytes.end()) return unfinished;
  if (kBlank.find(*method_end) == kNone) return Protocol::other;

  const size_t newline = bytes.find('\n');
  if (newline == kNone) return unfinished;
  const std::string line = sys::lower(sys::trim(bytes.substr(0, newline)));
  if (line == "pri * http/2.0" && !web) return Protocol::other;  // gRPC without TLS.
  const size_t version = line.rfind("http/");
  const bool has_version =
      version != kNone && version > 0 && kBlank.find(line[version - 1]) != kNone;
  // HTTP/0.9 has no version, but can still name a host.
  return has_version || (web && line.find("://") != kNone) ? Protocol::http : Protocol::other;
}

}  // namespace

Protocol sniff(std::string_view bytes, uint16_t port) {
  const bool web = port == 80 || port == 443;
  if (bytes.empty() || !is_tls_record_type(bytes.front())) return sniff_text(bytes, web);
  if (web) return Protocol::tls;
  if (bytes.size() < 2) return Protocol::undecided;
  return bytes[1] == 3 ? Protocol::tls : Protocol::other;
}

}  // namespace jail::proxy
