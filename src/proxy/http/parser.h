// Parses HTTP from the command and from servers. It runs in the proxy process.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "net/claim.h"
#include "proxy/http/head.h"

namespace jail::proxy {

/// Parses one HTTP/1 message incrementally with Boost.Beast, and accepts only unambiguous framing.
/// Input that is malformed, ambiguous or too large throws a Failure.
class HttpParser {
 public:
  enum class Expect : uint8_t { request, response, response_without_body };
  enum class Framing : uint8_t { length, chunked, until_close };

  explicit HttpParser(Expect expect);
  ~HttpParser();

  /// Takes the head from the front of `input` once all of it is there; false until then.
  bool parse_head(std::string& input);
  HttpHead& head() { return head_; }
  Framing framing() const { return framing_; }
  /// The size of the body, under Framing::length.
  uint64_t length() const { return length_; }

  /// Moves what has arrived of a chunked body from `input` to `output`, framed anew and without
  /// chunk extensions. True after the last chunk.
  bool parse_chunks(std::string& input, std::string& output);
  /// As parse_chunks(), but `output` gets the content alone, without framing or trailers.
  bool parse_content(std::string& input, std::string& output);

  class Engine;

 private:
  void settle_framing();

  Expect expect_;
  HttpHead head_;
  std::optional<net::Claim> claim_;
  std::unique_ptr<Engine> engine_;
  size_t scanned_ = 0;
  Framing framing_ = Framing::length;
  uint64_t length_ = 0;
};

}  // namespace jail::proxy
