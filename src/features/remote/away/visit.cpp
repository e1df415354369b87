#include "features/remote/away/visit.h"

#include <fcntl.h>

#include <cstdlib>

#include "features/changes/drafting.h"
#include "features/credentials/settings.h"
#include "features/remote/away/borrower.h"
#include "features/remote/away/copies.h"
#include "host/org_files.h"
#include "policy/org/ceiling.h"
#include "policy/pattern.h"
#include "supervisor/elsewhere.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

struct Arrival {
  /// The Visit holds secrets, so it is read only after init has been cloned from this process.
  const Visit& visit() {
    if (!received) {
      received = receive_order<Visit>(channel.get());
      channel.reset();
      borrower = std::make_shared<Borrower>(received->logins);
    }
    return *received;
  }

  const RunFolder& run;
  sys::Fd channel;
  std::optional<Visit> received;
  std::shared_ptr<Borrower> borrower;
};

/// This is global because Feature::add_layers takes no state.
Arrival* arrival = nullptr;

policy::Profile profile_from(const NamedProfile& sent, const policy::Catalog& catalog) {
  if (sent.file.empty()) return catalog.built_in(sent.name);
  return {sent.name, std::string(policy::kHomeMachine) + sent.file, sent.text, sent.rank};
}

/// Home's org policy. It is empty if this machine has the same files, which then apply only once.
policy::Org visiting_org(const Visit& visit) {
  const auto is_here = [](const auto& file) {
    return sys::read_file_at(AT_FDCWD, sys::resolve(file.first).real) == file.second;
  };
  const auto is_here_if_orgs = [&](const auto& file) {
    return !sys::is_within(file.first, host::kSystemConfig) || is_here(file);
  };
  policy::Org org;
  if (std::ranges::all_of(visit.org_files, is_here) &&
      std::ranges::all_of(visit.profiles, is_here_if_orgs) &&
      (visit.org_files.empty() || host::read_org_policy().files.size() == visit.org_files.size()))
    return org;
  for (const auto& [file, text] : visit.org_files)
    org.read(text, std::string(policy::kHomeMachine) + file);
  org.projects.reset();  // Home has checked the project's own path.
  return org;
}

credentials::Credential credential_from(const LentCredential& lent) {
  credentials::Credential credential{
      .env = lent.env,
      .from = {{.found = lent.value, .lent = lent.source, .is_lent_in_doubt = lent.is_in_doubt}},
      .usage = {.scope = lent.scope, .gateway_paths = lent.gateway_paths},
      .placeholder = lent.placeholder,
      .git_user = lent.git_user,
      .session = lent.session,
      .optional = true,
      .remembered_tail = lent.remembered_tail,
      .refresh = std::chrono::milliseconds(lent.refresh_ms)};
  for (const auto& url : lent.gateways) credential.usage.gateways.push_back({url, lent.origin});
  if (!lent.has_variable) credential.found_in.emplace_back();
  return credential;
}

void adapt_to_visit(policy::Policy& policy) {
  const Visit& visit = arrival->visit();
  const RunFolder& run = arrival->run;
  const policy::Origin origin{"--on"};
  policy.sections.edit<supervisor::Elsewhere>() = {};
  policy.rules.network.publish.clear();  // Home listens on those ports.
  if (policy.project_mode.value == policy::ProjectMode::write && !visit.is_in_place)
    policy.project_mode = {policy::ProjectMode::draft, origin};

  auto& relocated = policy.rules.home.relocated;
  for (const auto& [inside, copy] : visit.shown) relocated.push_back({{inside, copy}, origin});
  for (const auto& inside : visit.seeded)
    relocated.push_back({{inside, run.path + "/home" + inside.substr(1)}, origin});
  // Home has decided about these files. Those that are also in Visit::hidden stay hidden.
  for (const auto& path : visit.judged) {
    const std::string pattern = policy::rooted_pattern(path, run.project);
    if (policy::ceiling_against(policy, policy::option_item("filesystem.unhide", "", pattern))
            .empty())
      policy.rules.filesystem.unhide.push_back({pattern, origin});
  }

  auto& broker = policy.sections.edit<credentials::Broker>();
  broker.credentials.clear();
  for (const LentCredential& lent : visit.credentials) {
    // The ceilings have seen the entries of profiles, but not the logins to registries.
    const bool is_admitted = lent.is_declared || policy::claim_credential(policy, lent.origin);
    if (is_admitted) broker.credentials.push_back({credential_from(lent), lent.origin});
  }
  broker.lender = arrival->borrower;
  for (auto& login : broker.logins) login.value.lender = arrival->borrower;
}

/// By default, jail asks questions only if stdin is a terminal. This gives the supervisor one,
/// since the user had one at home.
void put_terminal_on_stdin() {
  const int master = ::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (master >= 0) ::dup2(master, STDIN_FILENO);
}

supervisor::Outcome run_visit(const RunFolder& run, const Start& start, sys::Fd channel,
                              const sandbox::Inheritance& own) {
  using Streams = Start::Streams;
  for (const PlacedFile& file : start.settings) place_file(run.path + "/home", file, run.path);
  for (const auto& [name, value] : start.variables) ::setenv(name.c_str(), value.c_str(), 1);
  ::setenv("GIT_CONFIG_GLOBAL", (run.path + "/home/.jail-git/config").c_str(), 1);
  sys::check(::chdir(start.request.directory.c_str()), "enter", start.request.directory);

  sandbox::Inheritance inherited{.arguments = own.arguments, .variables = own.variables};
  std::optional<supervisor::Detachment> detachment;
  const sys::Fd errors = ipc::duplicate(STDERR_FILENO);
  if (start.streams == Streams::detached || start.streams == Streams::attached) {
    if (start.is_attended) put_terminal_on_stdin();
    inherited.streams.fill(sandbox::Inheritance::Stream::terminal);
    sys::Fd viewer = start.streams == Streams::attached ? ipc::duplicate(channel.get()) : sys::Fd();
    detachment.emplace(start.size, std::move(viewer), [&](const std::string& /*id*/) {
      ::dup2(errors.get(), STDERR_FILENO);
      run.write("running", "");
    });
  }
  Arrival here{run, std::move(channel)};
  arrival = &here;

  supervisor::RunOptions options{.detachment = detachment ? &*detachment : nullptr};
  options.check = [&](plan::PartialPlan& plan) {
    plan.session = run.id;
    plan::Contribution& out = options.contribution;
    out.findings.edit<changes::SentAway>().is_set = true;
    for (const auto& path : here.visit().hidden) {
      if (plan.backend->can().mounts) out.hidden_files.push_back({path, {"--on"}});
    }
    // Home has set these for the secrets that it found in the user's settings.
    for (const auto& [name, value] : start.variables) {
      if (value.find("jailplaceholder") != std::string::npos)
        out.default_variables.push_back({{name, value}, {"--on"}});
    }
  };
  options.start = [&](const supervisor::RunContext& context) {
    if (!here.visit().is_in_place && writes_in_read_only_project(context.plan))
      throw sys::Error("the other machine's settings make a part of the project read-only",
                       "give both machines the same settings");
    return start_visit(here.borrower, [&] {
      if (!detachment) run.write("running", "");
    });
  };
  const std::shared_ptr<void> at_end(nullptr, [](void*) { arrival = nullptr; });
  return supervisor::run(start.request, inherited, options);
}

}  // namespace

void add_visitors_layers(const host::User& /*user*/, const host::Project& /*project*/,
                         const plan::Request& request, policy::Layers& layers) {
  if (arrival == nullptr || request.side_jail) return;
  const Visit& visit = arrival->visit();
  const auto copies = std::make_shared<policy::ProfileCopies>(visit.profiles);
  const std::string system = sys::join_path(host::kSystemConfig, "profiles");
  const policy::Catalog catalog({visit.config + "/profiles", system}, visit.home, copies);
  const auto take = [&](const std::optional<NamedProfile>& sent) {
    return sent ? std::optional(profile_from(*sent, catalog)) : std::nullopt;
  };
  layers.user = take(visit.user);
  layers.project = take(visit.project);
  layers.project_before = take(visit.project_before);
  layers.project_trusted = visit.project_trusted;
  for (const auto& sent : visit.added) layers.added.push_back(profile_from(sent, catalog));
  layers.vet = nullptr;  // Home has vetted the profiles.
  const policy::Catalog org_catalog({system}, visit.home, copies);
  policy::Org org = visiting_org(visit);
  layers.visit = {catalog, std::move(org), org_catalog, adapt_to_visit};
}

void supervise_visit(const RunFolder& run, const Start& start, sys::Fd channel,
                     const sandbox::Inheritance& own) try {
  const supervisor::Outcome outcome = run_visit(run, start, std::move(channel), own);
  Ended ended{.limit_hit = outcome.limit_hit, .log_head = outcome.log_head};
  for (const auto& refusal : outcome.refusals) ended.refused.push_back(refusal.target);
  run.write("outcome", ipc::encode(ended).bytes);
  supervisor::exit_like(outcome);
} catch (const std::exception& error) {
  terminal::print_notice(error);
  ::_exit(kCannotStart);
}

}  // namespace jail::remote
