// Posts a batch to the collector, in the exporter. With --on, the process on the user's machine
// also uses it to refresh a login. The answer is not trusted.
#pragma once

#include "features/otlp/protocol.h"
#include "features/otlp/settings.h"
#include "net/lookup.h"
#include "net/stream.h"
#include "proxy/tls/trust.h"

namespace jail::otlp {

struct Delivery {
  std::string problem;  ///< Empty if the collector has taken every record.
  bool may_retry = false;
  std::chrono::seconds retry_after{0};
  std::string answer;  ///< The body of an answer with a status of 2xx.
};

class Client {
 public:
  explicit Client(const Order& order);

  /// Blocks for at most 10 seconds.
  Delivery post(const std::string& body, std::string content_type = "application/json");

 private:
  sys::Task<> post_in_time(const std::string& body, Delivery& result);
  sys::Task<Delivery> connect_and_post(const std::string& body);
  sys::Task<Delivery> exchange(net::Stream& stream, const std::string& body) const;

  const Order& order_;
  Url url_;
  std::string content_type_;
  sys::Loop loop_;
  net::Lookups lookups_{loop_};
  proxy::TlsTrust trust_;
};

}  // namespace jail::otlp
