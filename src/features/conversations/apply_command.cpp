#include "features/conversations/apply_command.h"

#include <algorithm>

#include "cli/parser.h"
#include "features/conversations/operations/pending.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::conversations {
namespace {

/// Beyond this, the rest waits for another call.
constexpr size_t kMaxTotalSize = size_t{512} << 20;

/// The runs that `word` may stand for, newest first.
std::vector<AgentRun> runs_named(std::vector<AgentRun> runs, const std::string& word) {
  if (word.empty()) return runs;
  if (const auto named = std::ranges::find(runs, word, &AgentRun::name); named != runs.end())
    return {*named};
  std::erase_if(runs, [&](const AgentRun& run) { return !run.session.starts_with(word); });
  if (runs.size() > 1)
    throw sys::Error(sys::format("more than one session starts with {}", word),
                     "give more of its id");
  if (runs.empty())
    throw sys::Error(sys::format("no session {} has kept a conversation in this project", word),
                     "leave it out for the latest that has");
  return runs;
}

struct Choice {
  AgentRun run;
  std::shared_ptr<const AgentHome> home;
  std::vector<Pending> files;
};

/// Each of `runs` that has left anything, with the files that no later one of them has. Notes
/// refer to each other, so the latest run gets them all, unless `is_named`.
std::vector<Choice> choices_among(const std::string& project, const std::vector<AgentRun>& runs,
                                  bool is_named) {
  std::map<sys::Strings, Choice> unclaimed;
  std::vector<Choice> choices;
  for (const AgentRun& run : runs) {
    Choice& left = unclaimed[{run.agent, run.home, run.directory}];
    if (!left.home) {
      left.home = std::make_shared<AgentHome>(project, run);
      left.files = left.home->pending();
    }
    const auto own = std::stable_partition(
        left.files.begin(), left.files.end(),
        [&](const Pending& file) { return !file.is_of(run) && (is_named || file.log != nullptr); });
    if (own == left.files.end()) continue;
    choices.push_back({run, left.home, {own, left.files.end()}});
    left.files.erase(own, left.files.end());
  }
  return choices;
}

std::string describe_transfer(const host::User& user, const Transfer& transfer) {
  const std::string head =
      sys::format("  {}  {}", transfer.host_version.empty() ? "new   " : "append",
                  sys::printable(user.show(transfer.host_path())));
  if (transfer.pending.log != nullptr)
    return sys::format("{} ({} record{})\n", head, transfer.records,
                       transfer.records == 1 ? "" : "s");
  std::string text = head + "\n";
  for (const auto& line : sys::split(transfer.text, '\n'))
    text += "          + " + sys::printable(line) + "\n";
  return text;
}

/// Returns false, and tells the user, if `step` fails.
bool try_to_pass(const Pending& pending, const std::function<void()>& step) try {
  step();
  return true;
} catch (const sys::Error& error) {
  terminal::print_notice(terminal::Tone::notice,
                         sys::format("not passed on: ~/{}: {}", pending.path, error.what()));
  return false;
}

bool pass_on(const host::User& user, const Choice& choice, bool force,
             const std::function<bool()>& confirm) {
  bool is_whole = true;
  size_t total = 0;
  std::vector<Transfer> transfers;
  std::string preview;
  for (const Pending& pending : choice.files) {
    is_whole &= try_to_pass(pending, [&] {
      if (total > kMaxTotalSize)
        throw sys::Error("more is left than one call passes on; run this command again");
      const Transfer& transfer = transfers.emplace_back(choice.home->prepare(pending, force));
      total += transfer.text.size();
      if (!transfer.text.empty()) preview += describe_transfer(user, transfer);
    });
  }
  if (preview.empty()) {
    cli::print("There is nothing to apply.\n");
  } else {
    cli::print(sys::format("From session {} ({}). The agent will read these as instructions:\n{}",
                           choice.run.session, sys::printable(choice.run.agent), preview));
    if (!confirm()) return false;
  }
  for (Transfer& transfer : transfers) {
    const Pending pending = transfer.pending;
    const std::string id = transfer.records > 0 ? uuid_in(pending.file.name) : "";
    is_whole &= try_to_pass(pending, [&] {
      choice.home->carry_out(std::move(transfer));
      if (!id.empty() && !pending.log->resume_command.empty())
        cli::print(
            sys::format("To go on: {} {}\n", sys::printable(pending.log->resume_command), id));
    });
  }
  return is_whole;
}

}  // namespace

int apply_conversation(const host::User& user, const ApplyWords& words,
                       const std::function<bool()>& confirm) {
  const std::vector<Choice> choices =
      choices_among(words.project, runs_named(list_runs(user, words.project), words.session),
                    !words.session.empty());
  if (choices.empty()) {
    cli::print("There is nothing to apply.\n");
    return 0;
  }
  const bool is_whole = pass_on(user, choices.front(), words.force, confirm);
  sys::Strings others;
  for (const Choice& choice : std::span(choices).subspan(1)) others.push_back(choice.run.session);
  if (!others.empty()) {
    terminal::print_notice(terminal::Tone::notice, "earlier sessions have conversations too: " +
                                                       terminal::abridged_list(others));
  }
  return is_whole ? 0 : 1;
}

}  // namespace jail::conversations
