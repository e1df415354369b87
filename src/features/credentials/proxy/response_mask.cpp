#include "features/credentials/proxy/response_mask.h"

#include "features/credentials/proxy/bounds.h"
#include "features/credentials/proxy/websocket.h"

namespace jail::credentials {

void ResponseMask::filter_head(proxy::HttpHead& head) {
  if (status_listener_) status_listener_(head.status);
  if (request_has_secret_ && head.is_compressed()) {
    throw permit_.refuse("it compressed a response unasked, which could hide a secret");
  }
  masks_.apply(head);
  // A session cookie is as good as a token.
  if (first_reader_) head.erase("Set-Cookie");
  if (check_) check_->see_response(head);
}

sys::Task<bool> ResponseMask::pass_on(proxy::HttpReader& response, net::Stream& client) {
  proxy::HttpHead& head = response.head();
  const uint64_t length = response.length().value_or(0);
  const bool events = sys::join(head.values("Content-Type"), "").starts_with("text/event-stream");
  if (first_reader_ || (length > 0 && length <= kMaxWholeResponse && !events)) {
    std::string body = co_await response.collect(kMaxWholeResponse);
    if (first_reader_) {
      first_reader_(body);
      masks_.apply(head);
      head.erase("Transfer-Encoding");
    }
    masks_.apply(body);
    if (check_) check_->see_body(body, true);
    head.set("Content-Length", std::to_string(body.size()));
    body.insert(0, head.str());
    co_return co_await client.write(body);
  }
  const std::string text = head.str();
  const bool taken = co_await client.write(text);
  if (!taken) co_return false;
  co_return co_await copy_body(response, client);
}

sys::Task<bool> ResponseMask::copy_body(proxy::HttpReader& response, net::Stream& client) {
  const bool chunked = response.is_chunked();
  MaskedFlow flow(masks_, response.length() ? Masks::Length::fixed : Masks::Length::free);
  for (bool last = false; !last;) {
    std::string piece;
    last = co_await response.read_some(piece);
    piece = flow.pass(std::move(piece), last);
    if (check_) check_->see_body(piece, last);
    if (chunked) piece = proxy::as_chunk(piece, last);
    const bool taken = co_await client.write(piece);
    if (!taken) co_return false;
  }
  co_return true;
}

sys::Task<> ResponseMask::copy_upgraded(net::Stream& server, net::Stream& client) {
  return copy_frames(server, client, masks_);
}

}  // namespace jail::credentials
