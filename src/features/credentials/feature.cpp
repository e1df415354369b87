#include "features/credentials/feature.h"

#include <algorithm>

#include "features/credentials/brokered_login.h"
#include "features/credentials/ignored_inputs.h"
#include "features/credentials/implied.h"
#include "features/credentials/placeholders.h"
#include "features/credentials/proxy/broker.h"
#include "features/credentials/run_secrets.h"
#include "features/credentials/source.h"
#include "host/distrust.h"
#include "net/tls_authority.h"
#include "net/trusted_roots.h"
#include "plan/run_state.h"
#include "policy/amounts.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::credentials {
namespace {

constexpr size_t kMaxListed = 12;

std::string scopes_text(const Usage& usage) {
  sys::Strings scopes;
  for (const auto& scope : usage.scopes()) scopes.push_back(scope.str());
  return scopes.empty() ? "no host" : sys::join(scopes, "; ");
}

/// Does the work that needs only the plan, while init is still building the jail.
class BrokerPreparation final : public plan::RunState {
 public:
  void confirm(const plan::PartialPlan& plan, plan::Contribution& own) override {
    add_helper_logins(plan, own);
  }

  plan::Additions prepare(const std::shared_ptr<const plan::Plan>& plan) override {
    plan_ = plan;
    return {};
  }

  void on_launch() override {
    ignored = ignored_inputs(*plan_);
    const Broker& settings = plan_->found<Broker>();
    if (!needs_broker(settings, plan_->total.network)) return;
    // Making a throwaway authority has OpenSSL build its tables now, which is most of the time that
    // the real one takes. That one needs the domains of secrets that are read later.
    const net::TlsAuthority first(std::vector<policy::HostPattern>{});
    roots.emplace(settings.ca_files,
                  [this, distrust = host::Distrust(plan_->paths)](const sys::Resolved& file) {
                    return !distrust.of(file) && !(*current_plan)->paths.is_tainted(file);
                  });
  }

  std::vector<IgnoredInput> ignored;
  /// Empty if the run needs no broker.
  std::optional<net::TrustedRoots> roots;
  /// Once the run has started, this points to the plan that includes its live grants.
  const std::shared_ptr<const plan::Plan>* current_plan = &plan_;

 private:
  std::shared_ptr<const plan::Plan> plan_;
};

class RunningBroker final : public RunningCredentials {
 public:
  RunningBroker(const supervisor::RunContext& context, net::TrustedRoots roots)
      : context_(context),
        ring_(context.plan),
        vault_(context.loop, context.egress, ring_,
               {context.jail.root(), context.jail.usage(context.plan.spec).top()}) {
    const Broker& settings = context.plan.found<Broker>();
    for (Secret& secret : read_secrets(context)) vault_.add(std::move(secret));
    for (const auto& [login, origin] : settings.logins) {
      logins_.push_back(std::make_shared<BrokeredLogin>(context, login, vault_));
      vault_.add(logins_.back());
    }
    std::vector<policy::HostPattern> names = vault_.hosts();
    for (const auto& [rule, origin] : context.plan.total.network.rules) {
      names.insert(names.end(), rule.hosts.begin(), rule.hosts.end());
    }
    for (const auto& [hosts, origin] : context.plan.total.network.checked) names.push_back(hosts);
    const std::string& trusted = context.plan.found<sandbox::Checkpoint>().authority;
    net::TlsAuthority authority =
        trusted.empty() ? net::TlsAuthority(names) : net::TlsAuthority::restore(trusted);
    if (context.plan.backend->can().checkpoints) authority_ = authority.save();
    const std::string added = authority.certificate() + roots.extra();
    const std::string all = added + roots.system();
    context.publish(kAddedAuthorities, added);
    context.publish(kAllAuthorities, all);
    context.publish(kJavaAuthorities, net::java_key_store(all));
    // wget, if built with GnuTLS, reads no variable that names a CA bundle.
    context.publish(kWgetSettings, sys::format("ca_certificate = {}/{}\n",
                                               context.plan.spec.run_folder, kAllAuthorities));
    context.egress.inspect_tls_with(std::move(authority), std::move(roots));
    service_ = context.egress.add_service(kExtensionName, vault_);
  }

  KeyRing& key_ring() override { return ring_; }
  std::vector<plan::Secret> values() const override { return vault_.values(); }
  const std::string& authority() const override { return authority_; }

  void finish(supervisor::Outcome& /*outcome*/) override {
    for (const auto& login : logins_) login->finish();
    if (context_.plan.request.verbosity == plan::Verbosity::quiet) return;
    const std::vector<net::Refusal> notes = vault_.unswapped();
    for (size_t i = 0; i < std::min(notes.size(), kMaxListed); ++i) {
      terminal::print_notice(terminal::Tone::notice, notes[i].reason);
    }
    if (notes.size() > kMaxListed) {
      terminal::print_notice(terminal::Tone::notice,
                             sys::format("and {} more like that", notes.size() - kMaxListed));
    }
  }

 private:
  const supervisor::RunContext& context_;
  KeyRing ring_;
  Vault vault_;
  std::vector<std::shared_ptr<BrokeredLogin>> logins_;
  std::string authority_;
  net::Opening service_;
};

plan::Rows rows_of(const plan::Plan& plan) {
  const Broker& settings = plan.found<Broker>();
  plan::Rows rows;
  for (const auto& [credential, origin] : settings.credentials) {
    const auto source =
        std::ranges::find_if(credential.from, [](auto& one) { return !one.found.empty(); });
    std::string from = describe(*source);
    if (credential.refresh.count() > 0 && source->env.empty())
      from += ", read again after " + policy::show_duration(credential.refresh.count());
    rows.push_back(
        {"credential",
         sys::format("{}, from {}, for {}", credential.env, from, scopes_text(credential.usage)),
         origin.str()});
  }
  for (const auto& [login, origin] : settings.logins) {
    const LoginFile file(login, plan.paths, can_use_host_login(plan, login));
    const std::string source = file.exists() ? "from " + plan.user.show(file.path()) : "none yet";
    rows.push_back({"login",
                    sys::format("{}, {}, renewed by {}", login.name, source, login.endpoint.str()),
                    origin.str()});
    for (const auto& token : login.tokens) {
      if (token.usage.scopes().empty()) continue;
      rows.push_back(
          {"login", sys::format("{}'s {}, for {}", login.name, token.key, scopes_text(token.usage)),
           origin.str()});
    }
  }
  for (const auto& [what, why] : ignored_inputs(plan))
    rows.push_back({"ignored", sys::format("{}: {}", what, why.what()), "jail"});
  for (const auto& [name, origin] : settings.expose)
    rows.push_back({"exposed", name, origin.str()});
  const KeyRules& rules = plan.settings<KeyRules>();
  for (const auto& [kind, list] : {std::pair("own keys only", &settings.own_key_hosts),
                                   {"any key", &rules.accept_any_key},
                                   {"any login", &rules.accept_logins}}) {
    for (const auto& [hosts, origin] : *list) rows.push_back({kind, hosts.str(), origin.str()});
  }
  for (const auto& [fingerprint, origin] : rules.accept_keys)
    rows.push_back({"accepted key", fingerprint, origin.str()});
  for (const auto& [rule, origin] : plan.total.network.rules)
    rows.push_back({"rule", rule.str(), origin.str()});
  return rows;
}

std::unique_ptr<plan::RunState> open(const plan::PartialPlan& /*plan*/) {
  return std::make_unique<BrokerPreparation>();
}

std::unique_ptr<supervisor::RunningFeature> start(const supervisor::RunContext& context) {
  BrokerPreparation& made = *context.find<BrokerPreparation>();
  for (const auto& [what, why] : made.ignored)
    context.print_notice(sys::format("ignoring {}: {}", what, why.what()), {why.fix()});
  if (!made.roots) return nullptr;
  made.current_plan = &context.current_plan;
  auto part = std::make_unique<RunningBroker>(context, std::move(*made.roots));
  if (context.plan.request.verbosity == plan::Verbosity::verbose) {
    sys::Strings lines;
    for (const auto& row : rows_of(context.plan)) lines.push_back(row.kind + ": " + row.subject);
    context.print_notice("these secrets stay outside the jail:", lines);
  }
  return part;
}

void explain(const plan::Plan& plan, plan::Explanation& explanation) {
  explanation.under({"credentials", "Credentials and requests"}) = rows_of(plan);
}

std::span<const policy::Key> every_key() {
  static const std::vector<policy::Key> all = [] {
    std::vector<policy::Key> rows(keys().begin(), keys().end());
    std::ranges::copy(key_rule_keys(), std::back_inserter(rows));
    std::ranges::copy(implied_keys(), std::back_inserter(rows));
    return rows;
  }();
  return all;
}

}  // namespace

const Feature kFeature{
    .keys = every_key,
    .options = key_rule_options,
    .imply = implied_by_settings,
    .open = open,
    .contribute = contribute,
    .explain = explain,
    .start = start,
    .proxy_extension = &kRequestBroker,
};

}  // namespace jail::credentials
