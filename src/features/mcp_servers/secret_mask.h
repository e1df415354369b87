// Takes an MCP server's secrets out of its output, in the session's supervisor. The bytes are not
// trusted, and are only searched. It stops a server that prints its variables or quotes a URL in an
// error, and not one that sets out to leak.
#pragma once

#include "sys/text.h"

namespace jail::mcp_servers {

class SecretMask {
 public:
  /// A secret that is too plain to tell from ordinary text is not looked for.
  explicit SecretMask(const sys::Strings& secrets);

  /// The next part of the stream. What may be the start of a secret is kept for the next call.
  /// Empty `bytes` end the stream.
  std::string pass(std::string_view bytes);
  /// The same for a whole text.
  std::string apply(std::string text) const;

 private:
  sys::Strings spellings_;  ///< Longest first.
  std::string kept_;
};

}  // namespace jail::mcp_servers
