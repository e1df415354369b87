#include "proxy/http/reader.h"

#include "net/bounds.h"

namespace jail::proxy {
namespace {

[[noreturn]] void cut_short() {
  throw net::Failure(net::Failure::Kind::malformed, "malformed HTTP: the message is cut short");
}

}  // namespace

sys::Task<bool> HttpReader::read_head() {
  while (!parser_.parse_head(source_.input())) {
    const bool more = co_await source_.fill();
    if (more) continue;
    if (!source_.input().empty()) cut_short();
    co_return false;
  }
  co_return true;
}

sys::Task<bool> HttpReader::read_head_promptly(sys::Loop& loop) {
  auto reading = read_head();
  co_await sys::run_for(loop, net::kGreetingTime, reading);
  if (!reading.done())
    throw net::Failure(net::Failure::Kind::too_slow, "the request did not arrive in time");
  co_return co_await reading;
}

sys::Task<bool> HttpReader::copy(std::string head, net::Relay& relay, net::Stream& sink) {
  if (put_back_) {
    const bool taken = co_await sink.write(head);
    if (!taken) co_return false;
    co_return co_await copy_content(sink);
  }
  const uint64_t size = length().value_or(net::Relay::kAll);
  // A small body is sent in the same packet as the head, which saves the peer a wake-up.
  const size_t early = size <= std::min(source_.input().size(), net::kSmallBuffer) ? size : 0;
  head.append(source_.input(), 0, early);
  source_.input().erase(0, early);
  const bool taken = co_await sink.write(head);
  if (!taken || size == early) co_return taken;
  if (is_chunked()) co_return co_await copy_chunks(sink);
  const net::Relay::End end = co_await relay.copy(source_, sink, size);
  if (end == net::Relay::End::source_ended && !ends_at_close()) cut_short();
  co_return end != net::Relay::End::sink_closed;
}

std::optional<uint64_t> HttpReader::length() const {
  if (parser_.framing() != HttpParser::Framing::length) return std::nullopt;
  return parser_.length();
}

sys::Task<bool> HttpReader::read_some(std::string& content) {
  if (put_back_) {
    content = content.empty() ? std::move(*put_back_) : content + *put_back_;
    put_back_.reset();
    co_return put_back_is_last_;
  }
  std::string& input = source_.input();
  const size_t before = content.size();
  for (;;) {
    bool last = false;
    if (is_chunked()) {
      last = parser_.parse_content(input, content);
    } else {
      const size_t size =
          std::min<uint64_t>(input.size(), length().value_or(net::Relay::kAll) - taken_);
      if (content.empty() && size == input.size()) {
        content.swap(input);
      } else {
        content.append(input, 0, size);
        input.erase(0, size);
      }
      taken_ += size;
      last = length() == taken_;
    }
    if (last || content.size() > before) co_return last;
    const bool more = co_await source_.fill();
    if (more) continue;
    if (!ends_at_close()) cut_short();
    co_return true;
  }
}

sys::Task<std::string> HttpReader::collect(size_t limit) {
  std::string content;
  for (bool last = false; !last;) {
    if (length().value_or(0) <= limit) last = co_await read_some(content);
    if (length().value_or(content.size()) > limit) throw body_too_large(limit);
  }
  co_return content;
}

void HttpReader::put_back(std::string content, bool last) {
  put_back_ = std::move(content);
  put_back_is_last_ = last;
}

sys::Task<> HttpReader::invite_body() {
  if (head().values("Expect").empty()) co_return;
  head().erase("Expect");
  co_await source_.write("HTTP/1.1 100 Continue\r\n\r\n");
}

sys::Task<bool> HttpReader::copy_content(net::Stream& sink) {
  for (bool last = false; !last;) {
    std::string piece;
    last = co_await read_some(piece);
    if (is_chunked()) piece = as_chunk(piece, last);
    const bool taken = co_await sink.write(piece);
    if (!taken) co_return false;
  }
  co_return true;
}

sys::Task<bool> HttpReader::copy_chunks(net::Stream& sink) {
  for (;;) {
    bool last = false;
    {
      std::string chunks;
      last = parser_.parse_chunks(source_.input(), chunks);
      const bool taken = co_await sink.write(chunks);
      if (!taken) co_return false;
    }
    if (last) co_return true;
    const bool more = co_await source_.fill();
    if (!more) cut_short();
  }
}

}  // namespace jail::proxy
