// The questions of one session, and what asks them: unlisted domains, keys and host commands.
// It lives in the supervisor. The requests behind the questions are not trusted.
#pragma once

#include <memory>
#include <optional>

#include "features/approvals/questions.h"
#include "supervisor/run_context.h"

namespace jail::approvals {

class RunningApprovals : public supervisor::RunningFeature {
 public:
  explicit RunningApprovals(const supervisor::RunContext& context);

  size_t waiting_questions() const { return questions_ ? questions_->waiting() : 0; }
  /// Null if this run does not ask about what no profile names.
  Questions* questions() { return asker_ ? &*questions_ : nullptr; }
  /// For the questions that a rule demands. Null if this run asks nothing.
  Questions* rule_questions() { return questions_ ? &*questions_ : nullptr; }
  void on_jail_ended() override;

 private:
  std::optional<Questions> questions_;  ///< Empty if this run does not ask.
  std::unique_ptr<supervisor::RunningFeature> asker_;
  std::unique_ptr<supervisor::RunningFeature> key_asker_;
  std::unique_ptr<supervisor::RunningFeature> request_asker_;
  std::unique_ptr<supervisor::RunningFeature> host_commands_;
};

}  // namespace jail::approvals
