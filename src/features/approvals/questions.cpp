#include "features/approvals/questions.h"

#include "features/approvals/announcer.h"
#include "features/approvals/question_screen.h"
#include "features/audit/log.h"
#include "supervisor/session/session.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::approvals {
namespace {

constexpr size_t kMaxWaiting = 8;
constexpr size_t kIdBytes = 4;

}  // namespace

/// A question in the list, for as long as this lives.
class Questions::Entry : public Pending {
 public:
  Entry(Questions& owner, terminal::Question the_question, Topic the_topic)
      : owner_(owner), timer_(owner.context_.loop) {
    id = sys::random_hex(kIdBytes);
    question = std::move(the_question);
    topic = std::move(the_topic);
    owner_.entries_.push_back(this);
    start_timer();
  }
  ~Entry() {
    if (!settled->is_set()) conclude(std::nullopt, "withdrawn");
  }

  void start_timer() {
    if (owner_.timeout_.count() == 0) return;
    deadline = std::chrono::steady_clock::now() + owner_.timeout_;
    timer_.start(owner_.timeout_, [this] { settle(std::nullopt, "timeout"); });
  }

  /// False if the log is required and has failed.
  bool record_question() const { return log().record(event("question")); }

  void conclude(std::optional<size_t> chosen, const char* by) {
    owner_.entries_.remove(this);
    const std::string text = text_of(chosen);
    const bool is_yes = text.starts_with("Yes");
    const bool is_recorded =
        log().record(event("answer").flag("allowed", is_yes).text("choice", text).text("by", by));
    if (is_recorded) choice = chosen;
    owner_.announcer_->answered(id, is_yes && is_recorded, by);
  }

  /// Wakes whoever waits for `settled`, who then destroys the Entry.
  void settle(std::optional<size_t> chosen, const char* by) {
    conclude(chosen, by);
    std::shared_ptr(settled)->set();
  }

  std::string text_of(std::optional<size_t> chosen) const {
    return chosen && *chosen < question.choices.size() ? question.choices[*chosen] : "No";
  }

  const std::shared_ptr<sys::Event> settled = std::make_shared<sys::Event>();
  std::optional<size_t> choice;

 private:
  audit::Log& log() const { return *owner_.context_.find<audit::Log>(); }

  audit::Event event(const char* name) const {
    audit::Event made(name);
    made.text("id", id).text("kind", topic.kind);
    made.text("subject",
              log().redactor().clean(topic.subject.empty() ? question.text : topic.subject));
    return made;
  }

  Questions& owner_;
  sys::Timer timer_;
};

Questions::Questions(const supervisor::RunContext& context, std::chrono::milliseconds timeout,
                     bool unlisted_wait)
    : context_(context),
      timeout_(timeout),
      unlisted_wait_(unlisted_wait),
      announcer_(std::make_unique<Announcer>(context, *this)) {
  if (context.session->has_display())
    screen_ = std::make_unique<QuestionScreen>(context.loop, context.session->display());
}

Questions::~Questions() = default;

bool Questions::has_room() const {
  return !closed_ && waiting() < kMaxWaiting &&
         (context_.session->is_listed() || (screen_ && screen_->can_show()));
}

bool Questions::is_open() const {
  return has_room() && (unlisted_wait_ || (screen_ && screen_->can_show()));
}

std::vector<Pending> Questions::pending() const {
  std::vector<Pending> list;
  for (const Pending* entry : entries_) list.push_back(*entry);
  return list;
}

sys::Task<std::optional<size_t>> Questions::ask(terminal::Question question) {
  return ask(std::move(question), Topic());
}

sys::Task<std::optional<size_t>> Questions::ask(terminal::Question question, Topic topic) {
  if (relay_) {
    auto relaying = relay_(std::move(question), std::move(topic));
    co_return co_await relaying;
  }
  if (topic.is_unlisted ? !is_open() : !has_room()) co_return std::nullopt;
  Entry entry(*this, std::move(question), std::move(topic));
  if (!entry.record_question()) co_return std::nullopt;
  announcer_->asked(entry, screen_ && screen_->is_attended());
  auto settled = entry.settled->wait();
  if (!screen_) {
    co_await settled;
    co_return entry.choice;
  }
  const sys::Callback on_shown = std::bind_front(&Entry::start_timer, &entry);
  auto typed = screen_->show(entry.question, on_shown);
  co_await sys::Either(settled, typed);
  if (!settled.done()) {
    const size_t choice = co_await typed;
    settled.cancel();
    entry.settle(choice, "terminal");
  }
  co_return entry.choice;
}

std::string Questions::answer(const std::string& id, bool yes, bool always, const char* by) {
  const auto found = std::ranges::find(entries_, id, [](const Entry* entry) { return entry->id; });
  if (found == entries_.end()) throw no_such_question(id);
  Entry& entry = **found;
  if (yes && always && !entry.topic.always)
    throw sys::Error("a yes to this question cannot hold for later runs",
                     "answer without --always");
  const size_t count = entry.question.choices.size();
  const size_t choice = yes ? (always ? *entry.topic.always : 0) : (always ? count - 1 : count);
  std::string text = entry.text_of(choice);
  entry.settle(choice, by);
  return text;
}

void Questions::close() {
  closed_ = true;
  if (screen_) screen_->close();
}

sys::Error no_such_question(const std::string& id) {
  return sys::Error(sys::format("no question {} waits", id),
                    "it may have been answered, or its time is up; see: jail questions");
}

}  // namespace jail::approvals
