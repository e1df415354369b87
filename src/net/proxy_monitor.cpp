#include "net/proxy_monitor.h"

#include <algorithm>

#include "net/bounds.h"
#include "net/local_peer.h"
#include "sys/format.h"

namespace jail::net {
namespace {

constexpr size_t kMaxProxyText = 1024;
constexpr size_t kMaxQuestionLines = 64;
/// The proxy releases connections in batches, so a few more are listed than are open.
constexpr size_t kMaxListedConnections = kMaxConnections + 1024;

protocol::Problem problem_of(const sys::Error& error) {
  protocol::Problem problem{{}, error.what(), error.fix(), error.code()};
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) {
    problem.status = static_cast<uint16_t>(failure->kind());
  }
  return problem;
}

/// On loopback a secret is sent without TLS, so no certificate says who gets it.
void check_gateway(Gate& gate, const policy::Endpoint& target, const Upstream& upstream) {
  if (!target.host.is_loopback()) return;
  if (const auto uid = other_user_at(upstream.socket.get(), /*is_server=*/true)) {
    throw gate.refuse(
        target,
        sys::format("another user (uid {}) listens there, and would get your credential", *uid));
  }
}

}  // namespace

std::string sanitize(std::string_view text) {
  return sys::printable(text.substr(0, kMaxProxyText));
}

ProxyMonitor::ProxyMonitor(sys::Loop& loop, Gate& gate)
    : gate_(gate),
      process_(loop, {.settings = std::bind_front(&ProxyMonitor::settings, this),
                      .on_message = std::bind_front(&ProxyMonitor::on_message, this),
                      .on_end = std::bind_front(&ProxyMonitor::on_end, this)}) {}

void ProxyMonitor::inspect_tls_with(TlsAuthority authority, TrustedRoots roots) {
  authority_.emplace(std::move(authority));
  roots_.emplace(std::move(roots));
}

void ProxyMonitor::approve_with(Approver approver) {
  questions_.clear();
  approver_ = std::move(approver);
}

void ProxyMonitor::add_service(const std::string& feature, ProxyService& service) {
  services_[feature] = &service;
  // A proxy that runs already would not have the feature's extension.
  if (process_.is_running()) process_.end("a feature was added");
}

bool ProxyMonitor::has_secrets_for(const policy::Endpoint& target) const {
  return std::ranges::any_of(
      services_, [&](const auto& entry) { return entry.second->has_secrets_for(target); });
}

bool ProxyMonitor::checks_requests_to(const policy::Endpoint& target) const {
  return gate_.rules().is_checked(target) || std::ranges::any_of(services_, [&](const auto& entry) {
           return entry.second->checks_requests_to(target);
         });
}

bool ProxyMonitor::inspects(const policy::Endpoint& target) const {
  return checks_requests_to(target) || has_secrets_for(target);
}

protocol::Settings ProxyMonitor::settings() const {
  protocol::Settings settings{gate_.rules().rules};
  settings.checked.hosts = policy::without_origins(gate_.rules().checked);
  for (const auto& [feature, service] : services_) settings.features[feature] = service->settings();
  return settings;
}

sys::Task<> ProxyMonitor::pass_client(protocol::Role role, sys::Fd client) {
  co_await process_.ensure_running();
  process_.send(protocol::ServeClient{role, std::move(client)});
}

sys::Task<> ProxyMonitor::pass_tunnel(policy::Endpoint target, sys::Fd client) {
  std::optional<Dialled> dialled;
  protocol::Answer outcome;
  try {
    require_room();
    dialled = co_await decide_and_dial(target, protocol::Use::tunnel);
  } catch (const Failure& failure) {
    outcome = problem_of(failure);  // The proxy tells the client, if that speaks HTTP.
  }
  co_await process_.ensure_running();
  if (dialled) outcome = admit(target, std::move(*dialled));
  process_.send(protocol::ServeTunnel{target.str(), std::move(client), std::move(outcome)});
}

sys::Task<> ProxyMonitor::pass_feature_client(std::string feature, sys::Fd client) {
  co_await process_.ensure_running();
  require_room();
  connections_.emplace(++last_id_, feature);
  process_.send(protocol::ServeFeatureClient{feature, last_id_, std::move(client)});
}

void ProxyMonitor::on_message(const protocol::FromProxy& message) try {
  const uint64_t call = message.call;
  const ipc::Overloaded handle{
      [&](const protocol::Open& request) {
        require_room();
        const policy::Endpoint target = ipc::Wire<policy::Endpoint>::unpack(request.target);
        waiting_->spawn(reply_later(call, open(target, request.use)));
      },
      [&](const protocol::Redial& request) {
        require_room();
        waiting_->spawn(reply_later(call, redial(permit(request.connection), request.use)));
      },
      [&](const protocol::AskUser& request) {
        connection(request.connection);
        if (request.lines.size() > kMaxQuestionLines) ipc::throw_malformed("it asks too much");
        questions_[request.connection].spawn(reply_later(call, ask_user(request)));
      },
      [&](const auto& request) { reply(call, answer(request)); }};
  std::visit(handle, message.request);
} catch (const sys::Error& error) {
  if (error.code() == EBADMSG) return process_.end(error.what());
  reply(message.call, problem_of(error));
}

void ProxyMonitor::on_end() {
  waiting_.emplace();
  while (!connections_.empty()) release(connections_.begin()->first);
  roots_sent_ = false;
}

void ProxyMonitor::reply(uint64_t call, protocol::Answer answer) {
  if (call != 0) process_.send(protocol::Reply{call, std::move(answer)});
}

sys::Task<> ProxyMonitor::reply_later(uint64_t call, sys::Task<protocol::Answer> work) {
  protocol::Answer outcome;
  try {
    outcome = co_await work;
  } catch (const sys::Error& error) {
    outcome = problem_of(error);
  }
  reply(call, std::move(outcome));
}

void ProxyMonitor::require_room() {
  if (connections_.size() + waiting_->size() < kMaxListedConnections) return;
  gate_.refuse_crowd();
  throw Failure(Failure::Kind::upstream, "too many connections are open");
}

ProxyMonitor::Connection& ProxyMonitor::connection(protocol::ConnectionId id) {
  const auto found = connections_.find(id);
  if (found == connections_.end()) ipc::throw_malformed("it names a connection that is not open");
  return found->second;
}

Permit& ProxyMonitor::permit(protocol::ConnectionId id) {
  Permit* found = std::get_if<Permit>(&connection(id));
  if (found == nullptr) ipc::throw_malformed("it names a connection that has no target");
  return *found;
}

void ProxyMonitor::release(protocol::ConnectionId id) {
  connections_.erase(id);
  questions_.erase(id);
  for (const auto& [feature, service] : services_) service->forget(id);
}

sys::Task<ProxyMonitor::Dialled> ProxyMonitor::decide_and_dial(policy::Endpoint target,
                                                               protocol::Use use) {
  Dialled dialled;
  dialled.rule = co_await gate_.check(target);
  // Company proxies commonly refuse CONNECT to port 80, so those requests go to them one by one.
  if (target.port == 80 && gate_.has_http_proxy(target)) use = protocol::Use::plain_http;
  const Permit allowed{target, dialled.rule};
  dialled.upstream = co_await gate_.connect(allowed, use);
  if (has_secrets_for(target)) check_gateway(gate_, target, dialled.upstream);
  co_return dialled;
}

// A connection gets its id only here, so every id stands for a target that has passed the rules and
// the address check, and is in the audit log.
protocol::Opened ProxyMonitor::admit(const policy::Endpoint& target, Dialled dialled) {
  connections_.emplace(++last_id_, Permit{target, std::move(dialled.rule)});
  return {last_id_, inspects(target), checks_requests_to(target),
          gate_.rules().is_host_port(target), std::move(dialled.upstream)};
}

sys::Task<protocol::Answer> ProxyMonitor::open(policy::Endpoint target, protocol::Use use) {
  Dialled dialled = co_await decide_and_dial(target, use);
  co_return admit(target, std::move(dialled));
}

sys::Task<protocol::Answer> ProxyMonitor::redial(Permit permit, protocol::Use use) {
  Upstream upstream = co_await gate_.connect(permit, use);
  if (has_secrets_for(permit.target)) check_gateway(gate_, permit.target, upstream);
  co_return protocol::Answer(std::move(upstream));
}

sys::Task<protocol::Answer> ProxyMonitor::ask_user(protocol::AskUser request) {
  protocol::Approval approval;
  if (!approver_) co_return approval;
  for (std::string& line : request.lines) line = sanitize(line);
  auto asking = approver_(sanitize(request.title), std::move(request.lines));
  approval.given = co_await asking;
  co_return approval;
}

protocol::Answer ProxyMonitor::answer(const protocol::Started& request) {
  request.problem.empty() ? process_.mark_ready() : process_.end(sanitize(request.problem));
  return {};
}

protocol::Answer ProxyMonitor::answer(const protocol::Release& request) {
  for (const protocol::ConnectionId id : request.connections) release(id);
  return {};
}

protocol::Answer ProxyMonitor::answer(const protocol::CheckName& request) {
  policy::Endpoint& target = permit(request.connection).target;
  const auto claimed = policy::Host::parse(request.claimed);
  if (!claimed) ipc::throw_malformed("it names no valid host");
  protocol::NameVerdict verdict{.allowed = gate_.may_name(target, *claimed)};
  // A client that dials a host by its address must not escape the checks on its requests.
  if (!checks_requests_to(target) && checks_requests_to({*claimed, target.port}))
    verdict.allowed = false;
  // A port on the user's machine has three names, and the certificates must bear the one that the
  // client used. Under any other name, its request rules would no longer apply.
  const policy::Network& rules = gate_.rules();
  verdict.renamed = request.in_tls_hello && rules.is_host_port(target) &&
                    rules.is_host_port({*claimed, target.port});
  if (verdict.renamed) target.host = *claimed;
  return verdict;
}

protocol::Answer ProxyMonitor::answer(const protocol::Lookup& request) {
  return name_server_(request);
}

protocol::Answer ProxyMonitor::answer(const protocol::GetCertificate& request) {
  const policy::Endpoint& target = permit(request.connection).target;
  if (!inspects(target)) ipc::throw_malformed("it asks for a certificate that is not needed");
  if (!authority_ || !roots_) throw sys::Error("this run has no certificate authority");
  if (!roots_sent_) process_.send(protocol::TrustRoots{roots_->read_all()});
  roots_sent_ = true;
  return authority_->certify(target.host);
}

protocol::Answer ProxyMonitor::answer(const protocol::RecordRequest& request) {
  const Permit& allowed = permit(request.connection);
  const auto& rules = gate_.rules().rules;
  if (request.rule && *request.rule >= rules.size()) ipc::throw_malformed("it names no rule");
  if (Observer* observer = gate_.observer()) {
    observer->request(allowed.target, request.method, request.path, true,
                      request.rule ? rules[*request.rule].origin.str() : allowed.rule);
  }
  return {};
}

protocol::Answer ProxyMonitor::answer(const protocol::RefusedRequest& request) {
  gate_.refuse_request(permit(request.connection).target, request.method, request.path,
                       sanitize(request.reason));
  return {};
}

protocol::Answer ProxyMonitor::answer(const protocol::RefusedConnection& request) {
  gate_.refuse(permit(request.connection).target, sanitize(request.reason));
  return {};
}

protocol::Answer ProxyMonitor::answer(const protocol::Overloaded& /*request*/) {
  gate_.refuse_crowd();
  return {};
}

protocol::Answer ProxyMonitor::answer(const protocol::AskFeature& request) {
  const auto service = services_.find(request.feature);
  if (service == services_.end()) ipc::throw_malformed("it names no feature of this run");
  ProxyConnection about{request.connection};
  const auto* owner = std::get_if<std::string>(&connection(request.connection));
  if (owner == nullptr || *owner != request.feature) about.target = permit(about.id).target;
  return service->second->answer(about, request.question);
}

}  // namespace jail::net
