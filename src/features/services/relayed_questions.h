// Takes the questions that a rule demands in a service's own jail to the session, which alone can
// reach the user. The two supervisors trust each other, but the service chose much of the text.
#pragma once

#include <map>

#include "features/approvals/questions.h"

namespace jail::services {

struct RuleQuestion {
  uint64_t id;
  terminal::Question question;
  std::string kind;
  std::string subject;
};
struct RuleWithdrawal {
  uint64_t id;
};
struct RuleAnswer {
  uint64_t id;
  std::optional<uint32_t> choice;
};

/// In the service's supervisor. It takes the run's questions for as long as it lives.
class QuestionSender {
 public:
  /// `send` may still be called after this is destroyed.
  using Send = std::function<void(std::variant<RuleQuestion, RuleWithdrawal>)>;
  QuestionSender(const supervisor::RunContext& context, Send send);
  ~QuestionSender() { questions_.relay_with(nullptr); }

  void take(const RuleAnswer& answer);

 private:
  struct Waiting;

  sys::Task<std::optional<size_t>> ask(terminal::Question question, approvals::Topic topic);

  approvals::Questions& questions_;
  Send send_;
  uint64_t last_id_ = 0;
  std::map<uint64_t, std::weak_ptr<Waiting>> waiting_;
};

/// In the session's supervisor.
class QuestionTaker {
 public:
  using Send = std::function<void(RuleAnswer)>;
  /// `asker` starts the text of each question, and is for example "service db".
  QuestionTaker(const supervisor::RunContext& context, std::string asker, Send send)
      : context_(context), asker_(std::move(asker)), send_(std::move(send)) {}

  /// Ignores a message of any other kind.
  template <class Message>
  void take(const Message& message) {
    if (const auto* question = std::get_if<RuleQuestion>(&message)) asking_.spawn(ask(*question));
    if (const auto* withdrawal = std::get_if<RuleWithdrawal>(&message)) withdraw(withdrawal->id);
  }

 private:
  sys::Task<> ask(RuleQuestion relayed);
  void withdraw(uint64_t id);

  const supervisor::RunContext& context_;
  std::string asker_;
  Send send_;
  std::map<uint64_t, std::shared_ptr<sys::Event>> withdrawn_;
  sys::TaskGroup asking_;
};

}  // namespace jail::services
