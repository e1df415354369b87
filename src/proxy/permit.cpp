#include "proxy/permit.h"

#include "net/bounds.h"
#include "proxy/company_tunnel.h"

namespace jail::proxy {

sys::Task<std::unique_ptr<Permit>> Permit::ask(sys::Loop& loop, SupervisorLink& link,
                                               policy::Endpoint target, protocol::Use use) {
  auto asking = link.ask<protocol::Opened>(protocol::Open{target.str(), use});
  protocol::Opened opened = co_await asking;
  co_return std::make_unique<Permit>(loop, link, std::move(target), std::move(opened));
}

Permit::Permit(sys::Loop& loop, SupervisorLink& link, policy::Endpoint target,
               protocol::Opened opened)
    : loop_(loop), link_(link), target_(std::move(target)), opened_(std::move(opened)) {}

sys::Task<ServerSocket> Permit::connect(protocol::Use use) {
  net::Upstream upstream = std::exchange(opened_.upstream, {});
  if (std::exchange(connected_, true)) {
    auto asking = link_.ask<net::Upstream>(protocol::Redial{id(), use});
    upstream = co_await asking;
  }
  if (!upstream.socket || net::is_spare_descriptor(upstream.socket.get())) {
    link_.report_overload();
    throw net::unreachable(target_, sys::Error(sys::describe_errno(EMFILE), {}, EMFILE));
  }
  ServerSocket server;
  server.socket = std::make_unique<net::Socket>(loop_, std::move(upstream.socket));
  if (upstream.company && upstream.needs_tunnel) {
    co_await open_company_tunnel(*server.socket, *upstream.company);
  } else {
    server.http_proxy = std::move(upstream.company);
  }
  co_return server;
}

sys::Task<> Permit::open_company_tunnel(net::Socket& socket, const net::CompanyProxy& company) {
  auto opening = ask_company_for_tunnel(company, socket, target_);
  co_await sys::run_for(loop_, net::kConnectTime, opening);
  try {
    if (!opening.done()) throw sys::Error(sys::describe_errno(ETIMEDOUT), {}, ETIMEDOUT);
    co_await opening;
  } catch (const sys::Error& error) {
    if (!error.fix().empty()) refuse(company.describe(error));
    throw net::unreachable(target_, error, &company);
  }
}

sys::Task<bool> Permit::may_name(policy::Host claimed, bool in_tls_hello) {
  if (claimed == target_.host) co_return true;
  auto asking =
      link_.ask<protocol::NameVerdict>(protocol::CheckName{id(), claimed.text(), in_tls_hello});
  const protocol::NameVerdict verdict = co_await asking;
  if (verdict.renamed) target_.host = claimed;
  co_return verdict.allowed;
}

sys::Task<protocol::Certificate> Permit::certificate() {
  return link_.ask<protocol::Certificate>(protocol::GetCertificate{id()});
}

sys::Task<> Permit::record(const policy::Request& request, std::optional<uint32_t> rule) {
  auto asking = link_.ask<protocol::Done>(
      protocol::RecordRequest{id(), request.methods.front(), request.path, rule});
  co_await asking;
}

net::Failure Permit::refuse(const std::string& reason) {
  link_.tell(protocol::RefusedConnection{id(), reason});
  return net::blocked(target_.str(), reason);
}

net::Failure Permit::refuse(const policy::Request& request, const std::string& reason) {
  link_.tell(protocol::RefusedRequest{id(), request.methods.front(), request.path, reason});
  return net::blocked(target_.str(), reason);
}

}  // namespace jail::proxy
