// Lets an extension change what a server sends back. It runs in the proxy process, and the
// response is not trusted.
#pragma once

#include "proxy/http/reader.h"

namespace jail::proxy {

class ResponseFilter {
 public:
  virtual ~ResponseFilter() = default;

  /// Sees each response head before the client does. May change it, or throw a net::Failure.
  virtual void filter_head(HttpHead& head) = 0;
  /// Writes the final response's head and body. False if the client stops taking it.
  virtual sys::Task<bool> pass_on(HttpReader& response, net::Stream& client) = 0;
  /// Copies what the server sends after an upgrade to WebSocket, and passes its end on.
  virtual sys::Task<> copy_upgraded(net::Stream& server, net::Stream& client) = 0;
};

}  // namespace jail::proxy
