#include "features/remote/away/borrower.h"

#include "features/approvals/operations/grants.h"
#include "net/dial.h"
#include "net/relay.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::remote {
namespace {

struct RunningVisit : supervisor::RunningFeature {
  void when_ready(const sys::Callback& ready) override {
    on_ready();
    ready();
  }

  std::shared_ptr<Borrower> borrower;
  sys::Callback on_ready;
  net::Relay relay;
  sys::TaskGroup ports;
};

RunningVisit& visit_of(const supervisor::Call& call) {
  if (auto* visit = call.session.context.find<RunningVisit>()) return *visit;
  throw sys::Error("this session was not started from another machine");
}

sys::Task<> await_wants(supervisor::Call& call) {
  constexpr std::chrono::milliseconds kLook{250};
  auto gone = call.abandoned();
  for (;;) {
    call.result["wants"] = visit_of(call).borrower->wants();
    if (!call.result["wants"].empty()) co_return;
    co_await sys::run_for(call.session.context.loop, kLook, gone);
    if (gone.done()) co_return;
  }
}

sys::Task<> join_port(const supervisor::RunContext& context, net::Relay& relay, sys::Fd stream,
                      std::string first, uint16_t port) {
  net::Socket client(context.loop, std::move(stream));
  client.input() = std::move(first);
  const net::SocketSource inside = context.plan.backend->can().own_network
                                       ? std::bind_front(&sandbox::Jail::socket, &context.jail)
                                       : net::SocketSource(net::host_socket);
  const net::SocketPtr server = co_await net::dial_loopback(context.loop, inside, port);
  co_await relay.join(client, *server);
}

void dial_port(supervisor::Call& call) {
  const auto port = static_cast<uint16_t>(call.number("port", 1, UINT16_MAX));
  call.successor = [&visit = visit_of(call), &context = call.session.context, port](
                       sys::Fd stream, std::string first) {
    visit.ports.spawn(join_port(context, visit.relay, std::move(stream), std::move(first), port));
  };
}

void admit_port(supervisor::Call& call) {
  visit_of(call);
  const std::string ports = call.text("ports");
  policy::check_grant(call.session.context.plan.policy,
                      policy::option_item("network.publish", "jail publish", ports));
  approvals::record_grant(call.session.context, "publish", ports, "publish", "session");
}

constexpr supervisor::Method kVisitMethods[] = {
    {kWantsMethod, "", [](supervisor::Call& call) { call.rest.emplace(await_wants(call)); }},
    {kLendMethod, "name is_login value",
     [](supervisor::Call& call) {
       visit_of(call).borrower->take(call.text("name"), call.flag("is_login"), call.text("value"));
     }},
    {kMayPublishMethod, "ports", admit_port},
    {kDialMethod, "port", dial_port},
};

}  // namespace

std::string Borrower::read_again(const std::string& source, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::optional<std::string>& reading = readings_[source] = std::nullopt;
  answered_.wait(lock, stop, [&] { return reading.has_value(); });
  if (!reading || reading->empty()) throw sys::Error("your own machine could not read it");
  return *reading;
}

std::string Borrower::login(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return logins_[name];
}

void Borrower::ask_to_refresh(const std::string& name, const credentials::RefreshWish& wish) {
  const std::lock_guard lock(mutex_);
  if (!logins_[name].empty()) wishes_[name] = wish;
}

bool Borrower::is_refreshing(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return wishes_.contains(name);
}

supervisor::Json Borrower::wants() {
  const std::lock_guard lock(mutex_);
  supervisor::Json list = supervisor::Json::array();
  for (const auto& [source, reading] : readings_) {
    if (!reading) list.push_back({{"name", source}, {"is_login", false}});
  }
  for (const auto& [name, wish] : wishes_) {
    list.push_back({{"name", name},
                    {"is_login", true},
                    {"has", sys::sha256_hex(logins_[name])},
                    {"fields", wish.fields},
                    {"json", wish.json}});
  }
  return list;
}

void Borrower::take(const std::string& name, bool is_login, std::string value) {
  const std::lock_guard lock(mutex_);
  if (is_login) {
    wishes_.erase(name);
    if (!value.empty()) logins_[name] = std::move(value);
    return;
  }
  readings_[name] = std::move(value);
  answered_.notify_all();
}

std::unique_ptr<supervisor::RunningFeature> start_visit(std::shared_ptr<Borrower> borrower,
                                                        sys::Callback on_ready) {
  auto visit = std::make_unique<RunningVisit>();
  visit->borrower = std::move(borrower);
  visit->on_ready = std::move(on_ready);
  return visit;
}

std::span<const supervisor::Method> visit_methods() { return kVisitMethods; }

}  // namespace jail::remote
