#include "features/credentials/brokered_login.h"

#include <algorithm>

#include "features/home/seed.h"
#include "host/distrust.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::credentials {
namespace {

// The program writes its own file some time after the tokens were issued.
constexpr std::chrono::milliseconds kAdoptionPause{250};
constexpr int kAdoptionRepeats = 240;

}  // namespace

bool can_use_host_login(const plan::Plan& plan, const OauthLogin& login) {
  if (login.file.empty()) return false;
  const sys::Resolved host = plan.paths.host_copy(login.file);
  const std::string& file = host.real;
  const auto shows = [&](const host::Grant& grant) {
    return sys::is_within(file, grant.path.real);
  };
  return !plan.paths.is_writable(file) && std::ranges::none_of(plan.facts.grants, shows) &&
         !host::Distrust(plan.paths).of(host);
}

BrokeredLogin::BrokeredLogin(const supervisor::RunContext& context, const OauthLogin& login,
                             Vault& vault)
    : context_(context),
      login_(login),

      file_(login, context.plan.paths, can_use_host_login(context.plan, login)),
      inside_(login.file.empty() ? "" : login.file.substr(2)),
      adoption_(context.loop) {
  for (const auto& token : login.tokens) {
    const SecretInfo info{.name = sys::format("{}'s {}", login.name, token.key),
                          .placeholder = file_.mark(token),
                          .scopes = token.usage.scopes(),
                          .is_token = true};
    vault.add({info, [this, &token] { return read(token); }});
  }
  file_.tokens();  // A file that is damaged stops the launch.
  if (!inside_.empty()) write_inside();
}

void BrokeredLogin::write_inside() {
  const plan::Plan& plan = context_.plan;
  const sys::Resolved host = plan.paths.host_copy(login_.file);
  // ignored_inputs() names a file that only another run could write.
  const bool is_named = !plan.paths.is_writable(host.real) && host::Distrust(plan.paths).of(host);
  if (!login_.lender && file_.path().empty() && host.exists() && !is_named) {
    context_.print_notice(
        sys::format("the login in {} is not used, as this run can reach its folder",
                    plan.user.show(host.real)),
        {"grant only the parts of that folder that are needed"});
  }
  const std::string before = sys::read_file_at(context_.home, inside_).value_or("");
  const std::string after = file_.with_placeholders(before);
  if (after == before) return;
  if (after.empty()) {
    const sys::Fd folder = sys::make_directories_at(context_.home, sys::parent_of(inside_));
    ::unlinkat(folder.get(), sys::name_of(inside_).c_str(), 0);
    return;
  }
  const policy::Home file{.made = {{{login_.file, after}, {login_.file}}}};
  home::seed_home(file, plan, context_.home, -1);
}

SecretValue BrokeredLogin::read(const LoginToken& token) const {
  const std::string value = file_.tokens()[token.key];
  return {.value = value,
          .mask = file_.placeholder(token, value),
          .is_due = login_.lender && login_.lender->is_refreshing(login_.name)};
}

LoginInfo BrokeredLogin::info() const {
  const auto refresh = std::ranges::find(login_.tokens, "refresh_token", &LoginToken::field);
  LoginInfo info{login_.endpoint,
                 file_.mark(refresh == login_.tokens.end() ? LoginToken() : *refresh)};
  for (const auto& token : login_.tokens) info.fields.push_back(token.field);
  info.is_lent = login_.lender != nullptr;
  return info;
}

LentTokens BrokeredLogin::refresh_lent(const std::optional<RefreshWish>& wish) {
  constexpr int64_t kUsualLifetime = 3600;
  if (login_.lender && wish) login_.lender->ask_to_refresh(login_.name, *wish);
  LentTokens lent{.is_due = login_.lender && login_.lender->is_refreshing(login_.name)};
  lent.lifetime = lent.is_due ? kUsualLifetime : file_.time_left().value_or(kUsualLifetime);
  for (const auto& token : login_.tokens) {
    const SecretValue now = read(token);
    if (!token.field.empty() && !now.value.empty()) lent.placeholders[token.field] = now.mask;
  }
  return lent;
}

TokenStore::Lock BrokeredLogin::try_lock(bool new_login) {
  Lock lock = file_.try_lock(new_login);
  if (lock) lock_ = lock;
  return lock;
}

SecretValue BrokeredLogin::refresh_token() {
  const auto token = std::ranges::find(login_.tokens, "refresh_token", &LoginToken::field);
  SecretValue present = token == login_.tokens.end() ? SecretValue() : read(*token);
  spent_ = present.value;
  return present;
}

Tokens BrokeredLogin::save(const Tokens& issued, std::optional<int64_t> lifetime, bool new_login) {
  Tokens placeholders;
  for (const auto& token : login_.tokens) {
    const auto value = issued.find(token.field);
    if (value == issued.end()) continue;

    placeholders[token.field] = file_.placeholder(token, value->second);
  }
  // A program outside that takes no lock may have renewed, replaced or ended the login meanwhile.
  const std::string spent = spent_;
  if (new_login || refresh_token().value == spent) file_.save(issued, lifetime, new_login);
  if (new_login) {
    logged_in_ = true;
    adoption_.start(kAdoptionPause, [this] { adopt(kAdoptionRepeats); });
  }
  return placeholders;
}

void BrokeredLogin::adopt(int repeats) {
  if (inside_.empty()) return;
  try {
    const Lock lock = file_.try_lock(true);
    if (lock) file_.adopt(sys::read_file_at(context_.home, inside_).value_or(""));
  } catch (const sys::Error& error) {
    return context_.print_notice(sys::format("cannot complete the stored login: {}", error.what()));
  }
  if (repeats > 0) adoption_.start(kAdoptionPause, [this, repeats] { adopt(repeats - 1); });
}

void BrokeredLogin::finish() {
  // The exchange has its own time limit.
  sys::Timer check(context_.loop);
  while (!lock_.expired()) {
    check.start(std::chrono::milliseconds(20), [this] { context_.loop.stop(); });
    context_.loop.run();
  }
  if (!logged_in_) return;
  adoption_.cancel();
  adopt(0);
  // Even under --quiet: it decides whose account every later run uses.
  terminal::print_notice(
      terminal::Tone::notice,
      sys::format("saved a new {} login, which jail now uses in every project", login_.name),
      {"to forget it: rm " + context_.plan.user.show(file_.path())});
}

}  // namespace jail::credentials
