#include "features/remote/home/lending.h"

#include <nlohmann/json.hpp>
#include <thread>

#include "features/credentials/brokered_login.h"
#include "features/credentials/proxy/oauth.h"
#include "features/credentials/run_secrets.h"
#include "features/credentials/source.h"
#include "features/otlp/client.h"
#include "features/otlp/export.h"
#include "features/toolchains/registry_logins.h"
#include "host/loose_json.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::remote {
namespace {

using credentials::Broker;
using credentials::LoginFile;

constexpr std::chrono::milliseconds kLendingPause{10'000};

/// A name for the source that stays the same in a later process, and reveals nothing about it.
std::string lent_name(const credentials::SecretSource& source) {
  return sys::sha256_hex(ipc::encode(source.command).bytes + source.env + '\0' + source.file +
                         '\0' + source.key);
}

std::string lent_name(const credentials::OauthLogin& login) { return "login " + login.name; }

void exchange_tokens(const plan::Plan& plan, const credentials::OauthLogin& login, LoginFile& file,
                     const credentials::RefreshWish& wish) {
  const auto token =
      std::ranges::find(login.tokens, "refresh_token", &credentials::LoginToken::field);
  const credentials::TokenRequest request{.fields = wish.fields, .json = wish.json};
  otlp::Order order{.url = login.token_url};
  otlp::add_route(plan, order, plan.found<Broker>().ca_files);
  const otlp::Delivery delivery = otlp::Client(order).post(
      request.body_with(token == login.tokens.end() ? "" : file.tokens()[token->key]),
      wish.json ? "application/json" : "application/x-www-form-urlencoded");
  const host::Json answer = host::parse_loose_json(delivery.answer);
  if (!answer.is_object() || !answer.contains("access_token"))
    throw sys::Error(delivery.problem.empty() ? "the answer has no access_token"
                                              : delivery.problem);
  std::map<std::string, std::string> issued;
  for (const auto& [name, value] : answer.items()) {
    if (value.is_string() && name.ends_with("_token")) issued[name] = value.get<std::string>();
  }
  std::optional<int64_t> lifetime;
  if (const host::Json life = answer.value("expires_in", host::Json()); life.is_number())
    lifetime = static_cast<int64_t>(std::clamp(life.get<double>(), 0.0, 1e10));
  file.save(issued, lifetime, false);
}

}  // namespace

void lend_secrets(const plan::Plan& plan, Visit& visit, RemoteRun& run) {
  credentials::SecretReader reader(plan.paths);
  for (const auto& [credential, origin] : plan.found<Broker>().credentials) {
    credentials::SecretReader::Reading reading;
    try {
      reading = reader.read_first(credential);
    } catch (const sys::Error& error) {
      origin.fail(sys::format("credential {}: {}", credential.env, error.what()), error.fix());
    }
    if (reading.source == nullptr) continue;
    const credentials::SecretSource& source = *reading.source;
    const bool renews = credential.refresh.count() > 0 && source.env.empty() && !source.is_masked &&
                        credential.found_in.empty();
    if (renews) run.lent.push_back(lent_name(source));
    const auto is_its = [&placeholder = credential.placeholder](const auto& login) {
      return login.value.placeholder == placeholder;
    };
    visit.credentials.push_back(
        {.env = credential.env,
         .source = lent_name(source),
         .value = reading.value,
         .placeholder = credential.placeholder,
         .scope = credential.usage.scope,
         .gateways = policy::without_origins(credential.usage.gateways),
         .gateway_paths = credential.usage.gateway_paths,
         .session = credential.session,
         .git_user = credential.git_user,
         .remembered_tail = credential.remembered_tail,
         .refresh_ms = renews ? credential.refresh.count() : 0,
         .has_variable = credential.found_in.empty() && !(source.is_masked && credential.optional),
         .is_declared =
             std::ranges::none_of(plan.found<toolchains::RegistryLogins>().logins, is_its),
         .is_in_doubt = credentials::is_in_doubt(plan, credential, source),
         .origin = origin});
  }
  for (const auto& [login, origin] : plan.found<Broker>().logins) {
    const std::string text =
        LoginFile(login, plan.paths, credentials::can_use_host_login(plan, login)).to_lend();
    if (text.empty()) continue;
    visit.logins[login.name] = text;
    run.lent.push_back(lent_name(login));
  }
}

std::string Renewer::read_again(const std::string& name) {
  for (const auto& [credential, origin] : plan_.found<Broker>().credentials) {
    for (const auto& source : credential.from) {
      if (lent_name(source) != name || !sys::contains(run_.lent, name)) continue;
      Reading& last = readings_[name];
      const Clock::time_point now = Clock::now();
      // A server may reject a secret before it is due, so one early read is allowed in each pause.
      if (now < last.due && now < last.next_early_read) return last.value;
      if (now < last.due) last.next_early_read = now + kLendingPause;
      const auto period = credential.refresh.count() > 0 ? credential.refresh : kLendingPause;
      last.value.clear();
      last.due = now + std::min(period, kLendingPause);
      last.value =
          credentials::read_again(credential, source, plan_.paths, std::stop_source().get_token());
      last.due = now + period;
      return last.value;
    }
  }
  throw sys::Error("its source is not among this run's");
}

std::string Renewer::refresh(const std::string& name, const std::string& has,
                             const credentials::RefreshWish& wish) {
  constexpr int64_t kLeastTimeLeft = 600;
  constexpr std::chrono::seconds kLockTime{60};
  const auto& logins = plan_.found<Broker>().logins;
  const auto entry = std::ranges::find(logins, name, [](auto& one) { return one.value.name; });
  if (entry == logins.end() || !sys::contains(run_.lent, lent_name(entry->value)))
    throw sys::Error("that login is not among this run's");
  LoginFile file(entry->value, plan_.paths, credentials::can_use_host_login(plan_, entry->value));
  std::shared_ptr<void> lock = file.try_lock(false);
  for (const auto deadline = Clock::now() + kLockTime; !lock; lock = file.try_lock(false)) {
    if (Clock::now() > deadline) throw sys::Error("another program is renewing it");
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  // Another program may have refreshed it meanwhile.
  const bool is_newer = sys::sha256_hex(file.to_lend()) != has &&
                        file.time_left().value_or(kLeastTimeLeft) >= kLeastTimeLeft;
  if (!is_newer && Clock::now() >= paused_until_[name]) {
    paused_until_[name] = Clock::now() + kLendingPause;
    exchange_tokens(plan_, entry->value, file, wish);
  }
  return file.to_lend();
}

}  // namespace jail::remote
