#include "features/approvals/request_asker.h"

namespace jail::approvals {
namespace {

class RequestAsker : public supervisor::RunningFeature {
 public:
  RequestAsker(net::Egress& egress, Questions& questions) : egress_(egress), user_(questions) {
    egress_.approve_with(std::bind_front(&RequestAsker::approve, this));
  }
  ~RequestAsker() override { egress_.approve_with(nullptr); }

 private:
  enum Choice : size_t { once, no, never };

  sys::Task<bool> approve(std::string title, sys::Strings lines) {
    if (silenced_) co_return false;
    terminal::Question question{std::move(title), std::move(lines)};
    question.choices = {"Yes, once", "No", "No, and stop asking in this session"};
    auto asking = user_.ask(std::move(question));
    const std::optional<size_t> answer = co_await asking;
    if (answer == never) silenced_ = true;
    co_return answer == once;
  }

  net::Egress& egress_;
  Questions& user_;
  bool silenced_ = false;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> start_asking_about_requests(
    const supervisor::RunContext& context, Questions& questions) {
  return std::make_unique<RequestAsker>(context.egress, questions);
}

}  // namespace jail::approvals
