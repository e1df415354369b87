#include "features/approvals/grants.h"

#include <map>

#include "host/saved_grants.h"
#include "policy/entries.h"
#include "policy/org/ceiling.h"
#include "supervisor/session/session.h"
#include "sys/format.h"

namespace jail::approvals {
namespace {

constexpr const char* kKey = "network.allow";
constexpr size_t kMaxRefused = 1000;

/// As the user would have written it.
class Asker : public supervisor::RunningFeature {
 public:
  explicit Asker(supervisor::Session& session) : session_(session) {
    session_.context.egress.ask_with(
        [this](policy::Endpoint target) { return admit(std::move(target)); });
  }
  ~Asker() override { session_.context.egress.ask_with(nullptr); }

 private:
  enum Choice : size_t { once, session, always, no, never };
  struct Open {
    sys::Event answered;
    bool admitted = false;
  };

  sys::Task<bool> admit(policy::Endpoint target) {
    const std::string pattern = policy::entry_to_reach(session_.plan.policy, target);
    // An address tells the user nothing, and may be the host itself or its cloud's metadata.
    const bool askable =
        !target.host.is_address() && !target.host.is_loopback() && !silenced_ &&
        !refused_.contains(pattern) &&
        policy::ceiling_against(session_.plan.policy, policy::option_item(kKey, "", pattern))
            .empty();
    if (!askable) co_return false;
    const bool first = !open_.contains(pattern);
    if (first) open_[pattern] = std::make_shared<Open>();
    const std::shared_ptr<Open> open = open_[pattern];
    // The question stays up when the connection that raised it gives up.
    if (first) questions_.spawn(ask(target, pattern));
    co_await open->answered.wait();
    co_return open->admitted;
  }

  terminal::Question question_for(const policy::Endpoint& target) const {
    const plan::Plan& plan = session_.plan;
    return {sys::format("let {} connect to {}?", plan.request.argv.front(), target.str()),
            {"no profile allows this host, and whatever the command can read could be sent there",
             plan.project ? "project: " + plan.user.show(plan.paths.project()) : ""},
            {"Yes, once", "Yes, for this session", "Yes, always for this project", "No",
             "No, and stop asking in this session"}};
  }

  sys::Task<> ask(policy::Endpoint target, std::string pattern) {
    const bool seen = session_.questions()->is_open();
    auto asking = session_.questions()->ask(question_for(target));
    const std::optional<size_t> answer = co_await asking;
    const std::shared_ptr<Open> open = open_.extract(pattern).mapped();
    try {
      open->admitted = follow(pattern, answer.value_or(no));
    } catch (const sys::Error& error) {
      session_.context.print_notice(error.what(), {error.fix()});
    }
    if (seen && !open->admitted) refused_.insert(pattern);
    if (refused_.size() >= kMaxRefused) silenced_ = true;
    open->answered.set();
  }

  bool follow(const std::string& pattern, size_t choice) {
    if (choice == never) silenced_ = true;
    if (choice == once) session_.record_grant("host", pattern, "ask", "once");
    if (choice == session || choice == always) grant_hosts(session_, pattern, "ask");
    if (choice == always) {
      host::save_grant(session_.plan.user, session_.plan.paths.project(),
                       policy::option_item(kKey, "", pattern));
    }
    return choice < no;
  }

  supervisor::Session& session_;
  std::map<std::string, std::shared_ptr<Open>> open_;
  std::set<std::string> refused_;
  bool silenced_ = false;
  sys::TaskGroup questions_;
};

}  // namespace

void grant_hosts(supervisor::Session& session, const std::string& pattern, const char* by) {
  policy::Policy& policy = session.plan.policy;
  const policy::Item item = policy::option_item(
      kKey, std::string_view(by) == "ask" ? "your answer" : "jail allow", pattern);
  const policy::HostPattern hosts = policy::host_pattern(item.value);
  policy::check_grant(policy, item);
  const auto& offline = policy.network.offline;
  const policy::Origin* against = offline.value ? &offline.origin : nullptr;
  if (const auto host = hosts.exact_host()) {
    const policy::Verdict verdict = policy.network.decide({*host, hosts.port().value_or(443)});
    if (!verdict.allowed()) against = verdict.origin;
  }
  if (against != nullptr) {
    throw sys::Error(sys::format("{} stays blocked, by {}", pattern, against->str()),
                     "a deny or offline beats every allow: remove it, and start the session again");
  }
  session.record_grant("host", hosts.str(), by, "session");
  policy::apply(item, policy);
  session.context.egress.allow({hosts, item.value.origin});
}

std::unique_ptr<supervisor::RunningFeature> start_asking(supervisor::Session& session) {
  if (session.questions() == nullptr) return nullptr;
  return std::make_unique<Asker>(session);
}

}  // namespace jail::approvals
