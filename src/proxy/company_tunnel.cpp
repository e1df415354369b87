#include "proxy/company_tunnel.h"

#include "proxy/http/reader.h"
#include "proxy/socks.h"

namespace jail::proxy {

sys::Task<> ask_company_for_tunnel(const net::CompanyProxy& company, net::Stream& stream,
                                   policy::Endpoint target) {
  if (company.socks) {
    co_return co_await socks::ask_for_tunnel(stream, target, company.user, company.password);
  }
  HttpHead request{.method = "CONNECT", .target = target.str()};
  request.set("Host", request.target);
  if (const std::string value = company.authorization(); !value.empty()) {
    request.set("Proxy-Authorization", value);
  }
  const std::string text = request.str();
  co_await stream.write(text);

  HttpReader response(stream, HttpParser::Expect::response_without_body);
  bool answered = false;
  try {
    answered = co_await response.read_head();
  } catch (const sys::Error&) {
    throw sys::Error("its answer is not HTTP");
  }
  if (!answered) throw sys::Error("it closed the connection");
  if (response.head().status / 100 != 2) throw company.objection(response.head().status);
}

}  // namespace jail::proxy
