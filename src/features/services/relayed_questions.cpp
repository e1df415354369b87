#include "features/services/relayed_questions.h"

#include "features/approvals/running.h"
#include "sys/format.h"

namespace jail::services {

/// Withdraws its question if it is destroyed before the answer.
struct QuestionSender::Waiting {
  Waiting(uint64_t its_id, Send its_send) : id(its_id), send(std::move(its_send)) {}
  ~Waiting() {
    try {
      if (!answered.is_set()) send(RuleWithdrawal{id});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the session has ended.
    }
  }

  uint64_t id;
  Send send;
  sys::Event answered;
  std::optional<size_t> choice;
};

QuestionSender::QuestionSender(const supervisor::RunContext& context, Send send)
    : questions_(*context.find<approvals::RunningApprovals>()->rule_questions()),
      send_(std::move(send)) {
  questions_.relay_with(std::bind_front(&QuestionSender::ask, this));
}

sys::Task<std::optional<size_t>> QuestionSender::ask(terminal::Question question,
                                                     approvals::Topic topic) {
  std::erase_if(waiting_, [](const auto& entry) { return entry.second.expired(); });
  const auto waiting = std::make_shared<Waiting>(++last_id_, send_);
  waiting_[waiting->id] = waiting;
  send_(RuleQuestion{waiting->id, std::move(question), std::move(topic.kind),
                     std::move(topic.subject)});
  co_await waiting->answered.wait();
  co_return waiting->choice;
}

void QuestionSender::take(const RuleAnswer& answer) {
  const auto entry = waiting_.extract(answer.id);
  const std::shared_ptr<Waiting> waiting = entry ? entry.mapped().lock() : nullptr;
  if (!waiting) return;
  waiting->choice = answer.choice;
  waiting->answered.set();
}

sys::Task<> QuestionTaker::ask(RuleQuestion relayed) {
  RuleAnswer answer{.id = relayed.id};
  if (auto* user = context_.find<approvals::RunningApprovals>()->rule_questions()) {
    const auto withdrawn = withdrawn_[relayed.id] = std::make_shared<sys::Event>();
    relayed.question.text = sys::format("{}: {}", asker_, relayed.question.text);
    const approvals::Topic topic{.kind = relayed.kind, .subject = relayed.subject};
    auto asking = user->ask(std::move(relayed.question), topic);
    auto leaving = withdrawn->wait();
    co_await sys::Either(asking, leaving);
    withdrawn_.erase(relayed.id);
    if (!asking.done()) co_return;
    const std::optional<size_t> choice = co_await asking;
    if (choice) answer.choice = static_cast<uint32_t>(*choice);
  }
  send_(answer);
}

void QuestionTaker::withdraw(uint64_t id) {
  if (const auto entry = withdrawn_.extract(id)) entry.mapped()->set();
}

}  // namespace jail::services
