#include "features/command_rules/exec_watch.h"

#include <sys/syscall.h>

#include <climits>
#include <deque>
#include <set>

#include "features/approvals/running.h"
#include "features/audit/log.h"
#include "features/command_rules/match.h"
#include "features/command_rules/read_exec.h"
#include "sandbox/process_tree.h"
#include "sys/command_line.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::command_rules {
namespace {

constexpr size_t kMaxLoggedSize = 65536;
constexpr size_t kMaxShownSize = 800;
constexpr size_t kMaxVerdicts = 64;
constexpr std::chrono::milliseconds kLookForCaller{250};

std::string name_of_process(pid_t pid) {
  return std::string(sys::trim(sys::read_file(sys::format("/proc/{}/comm", pid)).value_or("")));
}

/// The pid and the start time, which together no other process has.
std::string identity_of(pid_t pid) try {
  constexpr size_t kStartField = 19;
  const sys::Strings fields =
      sandbox::fields_in_stat(sys::read_file(sys::format("/proc/{}/stat", pid)).value_or(""));
  return fields.size() > kStartField ? sys::format("{}@{}", pid, fields[kStartField]) : "";
} catch (const sys::Error&) {
  return "";
}

/// Whole words only, since a part of a secret would not be recognised.
sys::Strings first_words(const sys::Strings& argv, size_t most) {
  sys::Strings words;
  for (const auto& word : argv) {
    if (word.size() >= most) break;
    most -= word.size() + 1;
    words.push_back(word);
  }
  return words;
}

void record_verdict(const supervisor::RunContext& context, const sys::Strings& argv,
                    const Match& match, bool allowed) {
  audit::record(context,
                audit::Event("command")
                    .list("argv", audit::redacted(context, first_words(argv, kMaxLoggedSize)))
                    .flag("allowed", allowed)
                    .text("rule", match.rule->origin.str()));
}

std::string refusal_text(const Match& match) {
  const auto& [rule, origin] = *match.rule;
  const char* reason =
      rule.asks ? "it needs the user's approval, and did not get it" : "a command rule denies it";
  return sys::format("blocked {}: {} ({})", sys::command_line(rule.match), reason, origin.str());
}

class ExecWatch : public supervisor::RunningFeature {
 public:
  explicit ExecWatch(const supervisor::RunContext& context)
      : context_(context),
        subscription_(context.calls.subscribe(std::bind_front(&ExecWatch::see, this))) {}

 private:
  struct Held {
    Exec exec;
    Match match;
    std::string process;
    std::string parent;
    sandbox::Reply reply;
  };

  /// A search of PATH tries the next folder after a refusal, and a wrapper starts the real program
  /// with the same arguments. Neither is a new question.
  struct Verdict {
    std::string process;
    const policy::Sourced<Rule>* rule;
    size_t arguments;  ///< Their hash.
    bool allowed;
  };

  /// Runs on the seccomp listener's thread.
  int see(const sandbox::Notification& call) try {
    if (call.number() != SYS_execve && call.number() != SYS_execveat) return 0;
    const auto name = call.text(call.argument(call.number() == SYS_execveat ? 1 : 0), PATH_MAX);
    if (!name && !is_copy_of_init(call)) return refuse_unread(call);
    std::optional<Exec> exec = name ? read_exec(call, *name) : command_itself(call);
    if (!exec) return 0;
    auto match = find_match(context_.plan.settings<CommandRules>(), exec->paths, exec->argv);
    if (!match) return 0;
    Held held{.reply = context_.calls.reply_to(call)};
    held.exec = std::move(*exec);
    held.match = std::move(*match);
    held.process = identity_of(call.pid());
    held.parent = identity_of(call.parent());
    context_.loop.post([this, held = std::move(held)] { judging_.spawn(judge(held)); });
    return sandbox::SeccompListener::kHeld;
  } catch (const sys::Error& error) {
    return error.code() == E2BIG ? E2BIG : refuse_unread(call);
  }

  /// Refuses a call whose arguments cannot be read, since any rule could match them.
  int refuse_unread(const sandbox::Notification& call) {
    if (!context_.calls.reply_to(call).is_awaited() || std::exchange(told_of_unread_, true))
      return EPERM;
    context_.loop.post([this] {
      context_.print_notice(
          "blocked a program: jail cannot read its arguments, and a command rule could match them",
          {"the program that starts it may be executable but not readable: chmod u+r it"});
    });
    return EPERM;
  }

  /// Init is not dumpable, so its memory cannot be read. Nor can that of its forked children, which
  /// start the command, a service, or the program of `jail enter`.
  bool is_copy_of_init(const sandbox::Notification& call) const {
    return call.has_never_executed() &&
           name_of_process(call.pid()) == name_of_process(context_.jail.pid());
  }

  std::optional<Exec> command_itself(const sandbox::Notification& call) {
    if (call.parent() != context_.jail.pid()) return {};
    if (command_ == 0) command_ = call.pid();
    if (command_ != call.pid()) return {};
    const plan::LaunchSpec& spec = context_.plan.spec;
    Exec exec{.argv = spec.argv, .directory = spec.directory};
    exec.paths = {spec.program, sys::resolve(spec.program).real};
    return exec;
  }

  sys::Task<> judge(Held held) {
    Verdict verdict{held.process, held.match.rule,
                    std::hash<std::string>()(sys::command_line(held.match.arguments)), false};
    for (const Verdict& earlier : verdicts_) {
      const bool covers =
          earlier.process == held.process || (earlier.allowed && earlier.process == held.parent);
      if (!covers || earlier.rule != verdict.rule || earlier.arguments != verdict.arguments)
        continue;
      earlier.allowed ? held.reply.continue_call() : held.reply.finish(EPERM);
      co_return;
    }
    try {
      if (held.match.rule->value.asks) verdict.allowed = co_await approve(held);
      record_verdict(context_, held.exec.argv, held.match, verdict.allowed);
      if (!verdict.allowed && reported_.insert(verdict.rule).second)
        context_.print_notice(refusal_text(held.match));
    } catch (const std::exception&) {
      verdict.allowed = false;
    }
    if (verdicts_.size() == kMaxVerdicts) verdicts_.pop_front();
    if (!verdict.process.empty()) verdicts_.push_back(verdict);
    verdict.allowed ? held.reply.continue_call() : held.reply.finish(EPERM);
  }

  sys::Task<bool> approve(const Held& held) {
    enum Choice : size_t { once, no, never };
    approvals::Questions* user = context_.find<approvals::RunningApprovals>()->rule_questions();
    if (user == nullptr || barred_.contains(held.match.rule)) co_return false;
    const approvals::Topic topic{.kind = "command",
                                 .subject = sys::command_line(held.match.rule->value.match)};
    auto asking = user->ask(question_for(held), topic);
    auto gone = await_death(held.reply);
    co_await sys::Either(asking, gone);
    if (!asking.done()) co_return false;
    const std::optional<size_t> choice = co_await asking;
    if (choice == never) barred_.insert(held.match.rule);
    co_return choice == once;
  }

  sys::Task<> await_death(sandbox::Reply reply) const {
    while (reply.is_awaited()) co_await sys::sleep(context_.loop, kLookForCaller);
  }

  terminal::Question question_for(const Held& held) const {
    const plan::Plan& plan = context_.plan;
    const sys::Strings words = first_words(held.exec.argv, kMaxShownSize);
    terminal::Question question;
    question.text = sys::format("run {}?", sys::command_line(held.match.rule->value.match));
    question.details.push_back(sys::command_line(plan::Redactor(plan).command(words)));
    if (const size_t more = held.exec.argv.size() - words.size(); more > 0)
      question.details.push_back(sys::format("and {} more arguments, NOT SHOWN", more));
    question.details.push_back("in " +
                               plan.user.show(held.exec.directory).substr(0, kMaxShownSize));
    question.details.push_back("rule: " + held.match.rule->origin.str());
    question.choices = {"Yes, once", "No", "No, and stop asking for it in this session"};
    return question;
  }

  const supervisor::RunContext& context_;
  // Only the listener's thread uses these two.
  pid_t command_ = 0;
  bool told_of_unread_ = false;
  std::deque<Verdict> verdicts_;
  std::set<const policy::Sourced<Rule>*> barred_;
  std::set<const policy::Sourced<Rule>*> reported_;
  sys::TaskGroup judging_;
  sandbox::SeccompListener::Subscription subscription_;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> start_exec_watch(
    const supervisor::RunContext& context) {
  if (!context.calls.is_live()) {
    context.plan.settings<CommandRules>().rules.front().origin.fail(
        "a command rule cannot be applied here: the kernel gives jail no seccomp listener",
        "run jail outside any other sandbox, or remove the rule");
  }
  return std::make_unique<ExecWatch>(context);
}

void check_entry(const supervisor::RunContext& context, const sys::Strings& argv) {
  const auto match = find_match(context.plan.settings<CommandRules>(), {}, argv);
  if (!match || match->rule->value.asks) return;
  record_verdict(context, argv, *match, false);
  throw sys::Error(refusal_text(*match));
}

}  // namespace jail::command_rules
