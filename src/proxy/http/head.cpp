#include "proxy/http/head.h"

#include <strings.h>

#include <algorithm>

#include "sys/format.h"

namespace jail::proxy {
namespace {

auto named(std::string_view name) {
  return [name](const HttpHead::Field& field) {
    return field.name.size() == name.size() &&
           strncasecmp(field.name.data(), name.data(), name.size()) == 0;
  };
}

const char* reason_phrase(net::Failure::Kind kind) {
  switch (kind) {
    case net::Failure::Kind::malformed:
      return "Bad Request";
    case net::Failure::Kind::refused:
      return "Forbidden";
    case net::Failure::Kind::too_slow:
      return "Request Timeout";
    case net::Failure::Kind::body_too_large:
      return "Content Too Large";
    case net::Failure::Kind::too_large:
      return "Request Header Fields Too Large";
    case net::Failure::Kind::upstream:
      break;
  }
  return "Bad Gateway";
}

}  // namespace

sys::Strings HttpHead::values(std::string_view name) const {
  sys::Strings found;
  for (const Field& field : fields) {
    if (named(name)(field)) found.push_back(field.value);
  }
  return found;
}

sys::Strings HttpHead::tokens(std::string_view name) const {
  sys::Strings items = sys::split(sys::join(values(name), ","), ',');
  for (std::string& item : items) item = sys::lower(sys::trim(item));
  return items;
}

void HttpHead::erase(std::string_view name) { std::erase_if(fields, named(name)); }

void HttpHead::set(std::string_view name, std::string value) {
  const auto place = std::ranges::find_if(fields, named(name)) - fields.begin();
  erase(name);
  fields.insert(fields.begin() + place, {std::string(name), std::move(value)});
}

bool HttpHead::wants_keep_alive() const {
  const auto asks = [this](std::string_view option) {
    return sys::contains(tokens("Connection"), option) ||
           sys::contains(tokens("Proxy-Connection"), option);
  };
  return !asks("close") && (minor_version > 0 || asks("keep-alive"));
}

bool HttpHead::is_compressed() const {
  return std::ranges::any_of(tokens("Content-Encoding"),
                             [](const std::string& coding) { return coding != "identity"; });
}

void HttpHead::drop_hop_by_hop() {
  sys::Strings names = tokens("Connection");
  std::erase_if(names, [](const std::string& name) {
    return name == "host" || name == "content-length" || name == "transfer-encoding";
  });
  names.insert(names.end(), {"connection", "keep-alive", "proxy-authenticate", "te", "upgrade",
                             "proxy-authorization", "proxy-connection"});
  std::ranges::sort(names);  // A head can hold thousands of both.
  std::erase_if(fields, [&](const Field& field) {
    return std::ranges::binary_search(names, sys::lower(field.name));
  });
}

void HttpHead::settle_fields() {
  const bool stays = wants_keep_alive();
  drop_hop_by_hop();
  set("Connection", stays ? "keep-alive" : "close");
}

std::string HttpHead::str() const {
  std::string text = method.empty()
                         ? sys::format("HTTP/1.{} {:03} {}\r\n", minor_version, status, reason)
                         : sys::format("{} {} HTTP/1.{}\r\n", method, target, minor_version);
  for (const Field& field : fields) {
    text.append(field.name).append(": ").append(field.value).append("\r\n");
  }
  return text.append("\r\n");
}

HttpUrl HttpUrl::parse(std::string_view target) {
  const size_t end = target.find("://");
  const std::string scheme = end == std::string_view::npos ? "" : sys::lower(target.substr(0, end));
  if (scheme != "http" && scheme != "ws") {
    throw net::Failure(net::Failure::Kind::malformed, "the request does not name an http:// URL",
                       "this is a proxy: send a whole URL, or use CONNECT for https");
  }
  target.remove_prefix(end + 3);
  const auto authority = target.substr(0, target.find_first_of("/?"));
  const auto endpoint = policy::parse_authority(authority, 80);
  if (!endpoint) {
    throw net::Failure(net::Failure::Kind::malformed,
                       sys::format("'{}' is not a host", sys::printable(authority)));
  }
  target.remove_prefix(authority.size());
  return {*endpoint, (target.starts_with('/') ? "" : "/") + std::string(target)};
}

std::string HttpUrl::authority() const {
  const std::string text = endpoint.str();
  return endpoint.port == 80 ? text.substr(0, text.rfind(':')) : text;
}

bool is_token_character(char c) {
  return c > ' ' && c < '\x7f' &&
         std::string_view(R"t("(),/:;<=>?@[\]{})t").find(c) == std::string_view::npos;
}

std::string as_chunk(std::string_view content, bool last) {
  std::string chunk = content.empty() ? "" : sys::format("{:x}\r\n{}\r\n", content.size(), content);
  if (last) chunk += "0\r\n\r\n";
  return chunk;
}

net::Failure body_too_large(size_t limit) {
  return {net::Failure::Kind::body_too_large,
          sys::format("jail has to read this body whole, and it is over {} KiB", limit / 1024)};
}

std::string failure_response(const net::Failure& failure) {
  std::string body = sys::format("jail: {}\n", failure.what());
  if (!failure.fix().empty()) body += sys::format("      {}\n", failure.fix());
  HttpHead head{.status = static_cast<unsigned>(failure.kind()),
                .reason = reason_phrase(failure.kind())};
  // Of a failed CONNECT, most clients show the status line at best.
  if (failure.kind() == net::Failure::Kind::refused) {
    head.reason += sys::format(" (jail {})", failure.what());
  }
  head.set("Content-Type", "text/plain; charset=utf-8");
  head.set("Content-Length", std::to_string(body.size()));
  head.set("Connection", "close");
  return head.str() + body;
}

}  // namespace jail::proxy
