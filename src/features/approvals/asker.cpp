#include "features/approvals/asker.h"

#include <map>
#include <set>

#include "features/approvals/operations/grants.h"
#include "features/approvals/operations/saved_grants.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"

namespace jail::approvals {
namespace {

constexpr const char* kKey = "network.allow";
constexpr size_t kMaxRefused = 1000;

class Asker : public supervisor::RunningFeature {
 public:
  Asker(const supervisor::RunContext& context, Questions& questions)
      : context_(context), user_(questions) {
    context_.egress.ask_with([this](policy::Endpoint target) { return admit(std::move(target)); });
  }
  ~Asker() override { context_.egress.ask_with(nullptr); }

 private:
  enum Choice : size_t { once, session, always, no, never };
  struct Open {
    sys::Event answered;
    bool admitted = false;
  };

  sys::Task<bool> admit(policy::Endpoint target) {
    const std::string pattern = policy::entry_to_reach(context_.plan.policy, target);
    // An IP address tells the user nothing, and may be their own machine or a cloud metadata
    // service.
    const bool askable =
        !target.host.is_address() && !target.host.is_loopback() && !silenced_ &&
        !refused_.contains(pattern) &&
        policy::ceiling_against(context_.plan.policy, policy::option_item(kKey, "", pattern))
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
    const plan::Plan& plan = context_.plan;
    return {sys::format("let {} connect to {}?", plan.request.argv.front(), target.str()),
            {"no profile allows this host, and whatever the command can read could be sent there",
             plan.project ? "project: " + plan.user.show(plan.paths.project()) : ""},
            {"Yes, once", "Yes, for this session", "Yes, always for this project", "No",
             "No, and stop asking in this session"}};
  }

  sys::Task<> ask(policy::Endpoint target, std::string pattern) {
    const bool seen = user_.is_open();
    const Topic topic{
        .kind = "host", .subject = target.str(), .always = always, .is_unlisted = true};
    auto asking = user_.ask(question_for(target), topic);
    const std::optional<size_t> answer = co_await asking;
    const std::shared_ptr<Open> open = open_.extract(pattern).mapped();
    try {
      open->admitted = follow(pattern, answer.value_or(no));
    } catch (const sys::Error& error) {
      context_.print_notice(error.what(), {error.fix()});
    }
    if (seen && !open->admitted) refused_.insert(pattern);
    if (refused_.size() >= kMaxRefused) silenced_ = true;
    open->answered.set();
  }

  bool follow(const std::string& pattern, size_t choice) {
    if (choice == never) silenced_ = true;
    if (choice == once) record_grant(context_, "host", pattern, "ask", "once");
    if (choice == session || choice == always) grant_hosts(context_, pattern, "ask");
    if (choice == always) {
      save_grant(context_.plan.user, context_.plan.paths.project(),
                 policy::option_item(kKey, "", pattern));
    }
    return choice < no;
  }

  const supervisor::RunContext& context_;
  Questions& user_;
  std::map<std::string, std::shared_ptr<Open>> open_;
  std::set<std::string> refused_;
  bool silenced_ = false;
  sys::TaskGroup questions_;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> start_asking(const supervisor::RunContext& context,
                                                         Questions& questions) {
  return std::make_unique<Asker>(context, questions);
}

}  // namespace jail::approvals
