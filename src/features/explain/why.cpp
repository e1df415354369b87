#include "features/explain/why.h"

#include "features/audit/event.h"
#include "features/explain/why_protocol.h"
#include "ipc/task_channel.h"
#include "net/listener.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::explain {
namespace {

constexpr size_t kMaxClients = 16;
constexpr std::chrono::seconds kQuestionTimeout{10};

/// Answers `jail why` from inside.
class WhyServer : public supervisor::RunningFeature {
 public:
  explicit WhyServer(const supervisor::RunContext& context)
      : context_(context),
        listener_(context.loop, context.listen(sys::name_of(kWhySocket), SOCK_SEQPACKET),
                  [this](sys::Fd fd) {
                    if (clients_.size() < kMaxClients) clients_.spawn(serve(std::move(fd)));
                  }) {}

 private:
  using Client = ipc::TaskChannel<WhyReply, WhyQuestion>;

  sys::Task<> serve(sys::Fd fd) {
    Client client(context_.loop, std::move(fd), kMaxQuestionSize);
    auto answering = answer_client(client);
    co_await sys::run_for(context_.loop, kQuestionTimeout, answering);
  }

  sys::Task<> answer_client(Client& client) const {
    const std::optional<WhyQuestion> question = co_await client.receive();
    if (!question) co_return;
    const WhyReply reply = reply_to(*question);
    co_await client.send(reply);
  }

  WhyReply reply_to(const WhyQuestion& question) const try {
    const plan::Plan& plan = *context_.current_plan;
    if (const auto* host = std::get_if<HostQuestion>(&question))
      return why_host(plan, host->word, host->method,
                      std::bind_front(why_own_server, std::cref(context_)));
    const auto& [path, writing] = std::get<PathQuestion>(question);
    if (!path.starts_with('/') || path.find('\0') != std::string::npos)
      throw sys::Error("the question is not about an absolute path");
    return why_path(plan, sys::normalize(path), writing);
  } catch (const sys::Error& error) {
    return sys::Error(sys::printable(error.what()), error.fix());
  }

  const supervisor::RunContext& context_;
  sys::TaskGroup clients_;
  net::Listener listener_;
};

}  // namespace

std::string Answer::text() const {
  std::string result =
      sys::printable(sys::format("{} {}: {}{}", allowed ? "allowed" : "blocked", subject, reason,
                                 rule.empty() ? "" : " (" + rule + ")"));
  for (const auto& line : advice) result += "\n  " + sys::printable(line);
  return result + "\n";
}

std::string Answer::json() const {
  audit::Fields fields;
  fields.text("subject", subject).flag("allowed", allowed);
  if (!access.empty()) fields.text("access", access);
  return "{" + fields.text("reason", reason).text("rule", rule).list("advice", advice).json() +
         "}\n";
}

void advise(const plan::Plan& plan, const policy::Item& item, const std::string& option,
            const std::string& live, Answer& answer) {
  if (const std::string line = policy::ceiling_against(plan.policy, item); !line.empty()) {
    answer.advice.push_back(
        sys::format("your organisation's policy does not let a user allow it ({})", line));
    return;
  }
  answer.advice.push_back(sys::format("for one run: jail {} …", option));
  if (!live.empty()) {
    answer.advice.push_back("for a running session, from outside it: jail allow " + live);
    answer.advice.push_back("always, for this project: jail allow --save " + live);
  }
  if (!plan.policy.ignored.empty())
    answer.advice.emplace_back("this project's .jail.toml grants nothing until: jail trust");
}

std::unique_ptr<supervisor::RunningFeature> start_why(const supervisor::RunContext& context) {
  return context.plan.request.bare ? nullptr : std::make_unique<WhyServer>(context);
}

}  // namespace jail::explain
