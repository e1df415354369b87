#include "features/otlp/client.h"

#include "features/otlp/encoding.h"
#include "net/dial.h"
#include "proxy/company_tunnel.h"
#include "proxy/http/reader.h"
#include "proxy/tls/stream.h"
#include "sys/format.h"

namespace jail::otlp {
namespace {

constexpr std::chrono::seconds kRequestTime{10};
constexpr size_t kMaxAnswerSize = 65536;

}  // namespace

Client::Client(const Order& order) : order_(order), url_(Url::parse(order.url)) {
  if (url_.is_https) trust_.add(order.authorities);
}

sys::Task<Delivery> Client::exchange(net::Stream& stream, const std::string& body) const {
  proxy::HttpHead head{.method = "POST", .target = url_.path};
  const bool is_usual_port = url_.endpoint.port == (url_.is_https ? 443 : 80);
  const std::string authority = url_.endpoint.str();
  head.set("Host", is_usual_port ? authority.substr(0, authority.rfind(':')) : authority);
  head.set("User-Agent", "jail");
  head.set("Content-Type", content_type_);
  head.set("Content-Length", std::to_string(body.size()));
  head.set("Connection", "close");
  if (!order_.authorization.empty()) head.set("Authorization", order_.authorization);
  const std::string request = head.str() + body;
  co_await stream.write(request);

  proxy::HttpReader response(stream, proxy::HttpParser::Expect::response);
  const bool answered = co_await response.read_head();
  if (!answered) throw sys::Error("it closed the connection");
  const unsigned status = response.head().status;
  Delivery delivery;
  if (status / 100 == 2) {
    delivery.answer = co_await response.collect(kMaxAnswerSize);
    delivery.problem = rejection_in(delivery.answer);
    co_return delivery;
  }
  delivery.problem = sys::format("it answered with HTTP status {}", status);
  // OTLP forbids a retry after any other status.
  delivery.may_retry = status == 429 || (status >= 502 && status <= 504);
  for (const auto& seconds : response.head().values("Retry-After")) {
    delivery.retry_after =
        std::chrono::seconds(std::clamp(std::strtol(seconds.c_str(), nullptr, 10), 0L, 300L));
  }
  co_return delivery;
}

sys::Task<Delivery> Client::connect_and_post(const std::string& body) {
  const auto& company = order_.company;
  if (company && !company->endpoint) throw sys::Error(company->variable + " is not understood");
  const policy::Endpoint peer = company ? company->endpoint.value_or(url_.endpoint) : url_.endpoint;
  auto resolving = lookups_.resolve(peer.host.text());
  const net::Resolved resolved = co_await resolving;
  if (resolved.addresses.empty()) throw sys::Error(resolved.problem);
  const net::SocketSource source = net::host_socket;
  auto dialling = net::dial(loop_, source, resolved.addresses, peer.port);
  sys::Fd connected = co_await dialling;
  net::Socket socket(loop_, std::move(connected));
  if (company) {
    auto tunnelling = proxy::ask_company_for_tunnel(*company, socket, url_.endpoint);
    co_await tunnelling;
  }
  std::optional<proxy::TlsStream> tls;
  net::Stream* stream = &socket;
  if (url_.is_https) {
    stream = &tls.emplace(trust_.expect(url_.endpoint.host), socket);
    co_await tls->handshake();
  }
  auto exchanging = exchange(*stream, body);
  co_return co_await exchanging;
}

sys::Task<> Client::post_in_time(const std::string& body, Delivery& result) {
  auto posting = connect_and_post(body);
  co_await sys::run_for(loop_, kRequestTime, posting);
  try {
    if (!posting.done()) throw sys::Error("it did not answer in time");
    result = co_await posting;
  } catch (const std::exception& error) {
    result = {.problem = error.what(), .may_retry = true};
  }
  loop_.stop();
}

Delivery Client::post(const std::string& body, std::string content_type) {
  content_type_ = std::move(content_type);
  Delivery result;
  auto task = post_in_time(body, result);
  loop_.post([&] { task.start(); });
  loop_.run();
  return result;
}

}  // namespace jail::otlp
