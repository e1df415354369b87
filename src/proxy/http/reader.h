// Reads HTTP messages from a stream that is not trusted. It runs in the proxy process.
#pragma once

#include <optional>

#include "net/relay.h"
#include "net/stream.h"
#include "proxy/http/parser.h"

namespace jail::proxy {

/// One HTTP message as it arrives on a stream.
class HttpReader {
 public:
  HttpReader(net::Stream& source, HttpParser::Expect expect) : source_(source), parser_(expect) {}

  /// False if the stream ends before the message starts.
  sys::Task<bool> read_head();
  /// As read_head(), but throws a Failure if it takes longer than kGreetingTime.
  sys::Task<bool> read_head_promptly(sys::Loop& loop);
  /// Writes `head`, then the body. False if `sink` stops taking it. Throws if the body is malformed
  /// or cut short.
  sys::Task<bool> copy(std::string head, net::Relay& relay, net::Stream& sink);
  /// Adds some more of the body's content to `content`. True after the last of it.
  sys::Task<bool> read_some(std::string& content);
  /// The whole body. Throws a Failure if it is longer than `limit`.
  sys::Task<std::string> collect(size_t limit);
  /// Gives back all that read_some() has returned, so that the body can be read from its start.
  /// `last` is what the latest call returned.
  void put_back(std::string content, bool last);
  /// Tells a client that has sent "Expect: 100-continue" to send its body.
  sys::Task<> invite_body();

  /// The body's size, if the head tells it.
  std::optional<uint64_t> length() const;
  net::Stream& source() { return source_; }
  HttpHead& head() { return parser_.head(); }
  bool is_chunked() const { return parser_.framing() == HttpParser::Framing::chunked; }
  bool ends_at_close() const { return parser_.framing() == HttpParser::Framing::until_close; }

 private:
  sys::Task<bool> copy_chunks(net::Stream& sink);
  sys::Task<bool> copy_content(net::Stream& sink);

  net::Stream& source_;
  HttpParser parser_;
  uint64_t taken_ = 0;
  std::optional<std::string> put_back_;
  bool put_back_is_last_ = false;
};

}  // namespace jail::proxy
