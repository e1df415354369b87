// The head of an HTTP message, in the proxy process. Its text comes from the command or a server.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "net/failure.h"
#include "policy/host.h"
#include "sys/text.h"

namespace jail::proxy {

/// The first line and the fields of an HTTP/1 request or response. What is passed on is always
/// written anew from this, so the next hop cannot read it differently.
struct HttpHead {
  struct Field {
    std::string name;
    std::string value;
  };

  std::string method;  ///< Empty in a response.
  std::string target;
  unsigned status = 0;
  std::string reason;
  unsigned minor_version = 1;
  std::vector<Field> fields;

  /// Field names are compared without case.
  sys::Strings values(std::string_view name) const;
  /// The comma-separated items of all such fields, in lower case.
  sys::Strings tokens(std::string_view name) const;
  void erase(std::string_view name);
  /// Leaves one such field, in the place of the first.
  void set(std::string_view name, std::string value);

  bool wants_keep_alive() const;
  bool is_compressed() const;
  /// Removes the fields that are meant for this connection only. The framing stays.
  void drop_hop_by_hop();
  /// As drop_hop_by_hop(), but keeps "close" or "keep-alive". Call it before a request is judged by
  /// its fields, so that Connection can neither remove one later nor ask for an upgrade.
  void settle_fields();
  std::string str() const;
};

/// A request target in absolute form, "http://host/path".
struct HttpUrl {
  /// Throws a Failure.
  static HttpUrl parse(std::string_view target);
  /// As it belongs in the Host field.
  std::string authority() const;

  policy::Endpoint endpoint;
  std::string path;
};

bool is_token_character(char c);

/// `content` as one chunk of a chunked body. With `last`, the end of the body follows.
std::string as_chunk(std::string_view content, bool last);

/// For a body that has to be read whole, and is larger than `limit`.
net::Failure body_too_large(size_t limit);

/// The whole response that tells a client about `failure`.
std::string failure_response(const net::Failure& failure);

}  // namespace jail::proxy
