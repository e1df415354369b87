// The questions that wait in one session, in the supervisor. The user answers them on the session's
// terminals or through its control socket. The command can cause a question at any moment and
// chooses much of its text, which is not trusted.
#pragma once

#include <list>
#include <memory>
#include <optional>

#include "supervisor/run_context.h"
#include "terminal/prompt.h"

namespace jail::approvals {

/// What a question is about. Its first choice must be the narrowest yes, its last the no that stops
/// such questions, and every yes must begin with "Yes".
struct Topic {
  std::string kind = "request";
  std::string subject;  ///< For the log, which has the question's text if this is empty.
  /// The choice that `jail answer ID yes --always` stands for.
  std::optional<size_t> always;
  /// No rule demands this question: it is about something that no profile names.
  bool is_unlisted = false;
};

/// A question that has no answer yet.
struct Pending {
  std::string id;
  terminal::Question question;
  Topic topic;
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

sys::Error no_such_question(const std::string& id);

class Announcer;
class QuestionScreen;

class Questions {
 public:
  /// `timeout` bounds the wait for an answer, and starts anew when a terminal shows the question. 0
  /// means no limit. Unless `unlisted_wait`, a question about what is unlisted needs a terminal
  /// that could show it.
  Questions(const supervisor::RunContext& context, std::chrono::milliseconds timeout,
            bool unlisted_wait);
  ~Questions();

  /// The index of the choice. Empty if there was no answer, which must mean no, as must an index
  /// past the last choice. Destroying the task withdraws the question.
  sys::Task<std::optional<size_t>> ask(terminal::Question question, Topic topic);
  /// For a request that a rule holds.
  sys::Task<std::optional<size_t>> ask(terminal::Question question);
  /// From now on `relay` puts the questions. A side jail has no way of its own to reach the user.
  using Relay = std::function<sys::Task<std::optional<size_t>>(terminal::Question, Topic)>;
  void relay_with(Relay relay) { relay_ = std::move(relay); }
  /// Whether one more question about something unlisted would be put.
  bool is_open() const;
  size_t waiting() const { return entries_.size(); }
  /// Oldest first.
  std::vector<Pending> pending() const;

  /// Returns the text of the choice. Throws if no such question waits, or it has no such choice.
  std::string answer(const std::string& id, bool yes, bool always, const char* by);
  Announcer& announcer() { return *announcer_; }
  /// Removes the question that is shown, and puts no more.
  void close();

 private:
  class Entry;

  bool has_room() const;

  const supervisor::RunContext& context_;
  std::chrono::milliseconds timeout_;
  bool unlisted_wait_;
  std::unique_ptr<Announcer> announcer_;
  std::unique_ptr<QuestionScreen> screen_;  ///< Null if the command has no terminal.
  std::list<Entry*> entries_;
  Relay relay_;
  bool closed_ = false;
};

}  // namespace jail::approvals
