#include "features/explain/why.h"

#include "features/audit/event.h"
#include "net/listener.h"
#include "policy/org/ceiling.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::explain {
namespace {

constexpr size_t kMaxClients = 16;
constexpr std::chrono::seconds kTimeToAsk{10};

/// Answers `jail why` from inside.
class WhyServer : public supervisor::RunningFeature {
 public:
  explicit WhyServer(const supervisor::RunContext& context)
      : context_(context),
        listener_(context.loop, context.listen(sys::name_of(kWhySocket)), [this](sys::Fd fd) {
          if (clients_.size() < kMaxClients) clients_.spawn(serve(std::move(fd)));
        }) {}

 private:
  sys::Task<> serve(sys::Fd fd) {
    net::Socket client(context_.loop, std::move(fd));
    auto talking = talk(client);
    co_await sys::run_for(context_.loop, kTimeToAsk, talking);
  }

  sys::Task<> talk(net::Socket& client) const {
    for (bool more = true; more;) {
      more = co_await client.fill();
      if (client.input().size() > kMaxQuestionSize) co_return;
    }
    const std::string text = reply(sys::split(client.input(), '\0'));
    co_await client.write(text);
  }

  std::string reply(const sys::Strings& request) const try {
    if (request.size() < 2) throw sys::Error("the question is incomplete");
    const std::string& word = request[0];
    const Answer answer =
        word.starts_with('/')
            ? why_path(*context_.current_plan, sys::normalize(word), request[1] == "write")
            : why_host(*context_.current_plan, word, request[1]);
    return (answer.allowed ? "0" : "1") + (request.size() > 2 ? answer.json() : answer.text());
  } catch (const sys::Error& error) {
    return sys::format("2{}\n{}", sys::printable(error.what()), error.fix());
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
