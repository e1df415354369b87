#include "proxy/http/request_rules.h"

namespace jail::proxy {

JudgedRequest judge_request(const policy::Network& network, Permit& permit, HttpHead& head) {
  auto request = policy::Request::parse(head.method, head.target);
  if (!request) {
    throw permit.refuse({{head.method}, head.target.substr(0, head.target.find_first_of("?#"))},
                        "a request's path could be read in two ways");
  }
  head.target = request->path + request->query;
  // Web frameworks let these headers override the request line.
  for (const char* name : {"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"}) {
    for (auto& method : head.values(name)) request->methods.push_back(std::move(method));
  }
  for (const char* name : {"X-Original-URL", "X-Rewrite-URL", "X-Forwarded-Host"}) head.erase(name);
  // What follows any other upgrade could be more requests.
  if (head.tokens("Upgrade") != sys::Strings{"websocket"}) head.erase("Upgrade");
  if (!network.has_rules(permit.target())) return {std::move(*request)};
  for (uint32_t rule = 0; rule < network.rules.size(); ++rule) {
    if (network.rules[rule].value.matches(permit.target(), *request)) {
      return {std::move(*request), rule};
    }
  }
  throw permit.refuse(*request, "no rule allows " + describe_request(*request));
}

std::string describe_request(const policy::Request& request) {
  return sys::printable(sys::join(request.methods, " as ").substr(0, 40) + " " +
                        request.path.substr(0, 200));
}

}  // namespace jail::proxy
