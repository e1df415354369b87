// Answers the proxy process's requests. This runs in the supervisor, and is all that a proxy which
// has been taken over can reach, so every field of every request is treated as hostile. A request
// that no honest proxy makes ends the proxy.
#pragma once

#include <map>

#include "net/gate.h"
#include "net/proxy_process.h"
#include "net/proxy_service.h"
#include "net/tls_authority.h"
#include "net/trusted_roots.h"

namespace jail::net {

class ProxyMonitor {
 public:
  using NameServer = std::function<protocol::LookupResult(const protocol::Lookup&)>;
  using Approver = std::function<sys::Task<bool>(std::string title, sys::Strings lines)>;

  ProxyMonitor(sys::Loop& loop, Gate& gate);

  ProxyProcess& process() { return process_; }
  void answer_lookups_with(NameServer name_server) { name_server_ = std::move(name_server); }
  void approve_with(Approver approver);
  void inspect_tls_with(TlsAuthority authority, TrustedRoots roots);
  void add_service(const std::string& feature, ProxyService& service);
  void remove_service(const std::string& feature) { services_.erase(feature); }

  bool has_secrets_for(const policy::Endpoint& target) const;
  /// Whether requests to `target` have to be read, and so its TLS terminated in the proxy.
  bool inspects(const policy::Endpoint& target) const;

  // Each of these hands a client to the proxy, and starts that if need be.
  sys::Task<> pass_client(protocol::Role role, sys::Fd client);
  /// For a client that connected to the fake address of `target`. This decides and dials first.
  sys::Task<> pass_tunnel(policy::Endpoint target, sys::Fd client);
  sys::Task<> pass_feature_client(std::string feature, sys::Fd client);

 private:
  /// Either a connection that was allowed and dialled, or a client of a feature's socket.
  using Connection = std::variant<Permit, std::string>;
  struct Dialled {
    std::string rule;
    Upstream upstream;
  };

  bool checks_requests_to(const policy::Endpoint& target) const;
  protocol::Settings settings() const;
  void on_message(const protocol::FromProxy& message);
  void on_end();
  void reply(uint64_t call, protocol::Answer answer);
  sys::Task<> reply_later(uint64_t call, sys::Task<protocol::Answer> work);

  // The requests that have to wait, and then those that are answered at once.
  sys::Task<protocol::Answer> open(policy::Endpoint target, protocol::Use use);
  sys::Task<protocol::Answer> redial(Permit permit, protocol::Use use);
  sys::Task<protocol::Answer> ask_user(protocol::AskUser request);
  protocol::Answer answer(const protocol::Started& request);
  protocol::Answer answer(const protocol::Release& request);
  protocol::Answer answer(const protocol::CheckName& request);
  protocol::Answer answer(const protocol::Lookup& request);
  protocol::Answer answer(const protocol::GetCertificate& request);
  protocol::Answer answer(const protocol::RecordRequest& request);
  protocol::Answer answer(const protocol::RefusedRequest& request);
  protocol::Answer answer(const protocol::RefusedConnection& request);
  protocol::Answer answer(const protocol::Overloaded& request);
  protocol::Answer answer(const protocol::AskFeature& request);

  sys::Task<Dialled> decide_and_dial(policy::Endpoint target, protocol::Use use);
  protocol::Opened admit(const policy::Endpoint& target, Dialled dialled);
  void require_room();
  Connection& connection(protocol::ConnectionId id);
  Permit& permit(protocol::ConnectionId id);
  void release(protocol::ConnectionId id);

  Gate& gate_;
  NameServer name_server_;
  Approver approver_;
  std::optional<TlsAuthority> authority_;
  std::optional<TrustedRoots> roots_;
  std::map<std::string, ProxyService*> services_;
  protocol::ConnectionId last_id_ = 0;
  ProxyProcess process_;

  // These belong to the proxy that is running.
  std::map<protocol::ConnectionId, Connection> connections_;
  std::map<protocol::ConnectionId, sys::TaskGroup> questions_;
  bool roots_sent_ = false;
  std::optional<sys::TaskGroup> waiting_{std::in_place};
};

}  // namespace jail::net
