#include "features/approvals/announcer.h"

#include <poll.h>

#include "features/audit/log.h"
#include "host/exec.h"
#include "supervisor/session/call.h"
#include "sys/format.h"

namespace jail::approvals {
namespace {

using supervisor::Json;

constexpr size_t kMaxWatchers = 32;
/// The command can cause questions at any rate, so those within this time share a notification.
constexpr std::chrono::seconds kBetweenNotifications{3};

std::string notification_line(const char* method, Json params) {
  const Json message = {{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}};
  return message.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// False if the watcher has gone, or reads so little that the line does not fit.
bool send_to_watcher(const sys::Fd& watcher, const std::string& line) {
  return ::send(watcher.get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT) ==
         static_cast<ssize_t>(line.size());
}

bool has_desktop(const sys::Environment& environment) {
  return std::ranges::any_of(std::array{"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"},
                             [&](auto name) { return !sys::value_of(environment, name).empty(); });
}

/// The body of a notification may hold markup and links, so the untrusted text is the summary. The
/// body names no id, so that the user sees all of the question before answering it.
void show_notification(const plan::Plan& plan, const std::string& text, size_t count) try {
  constexpr const char* kText = "@TEXT@";
  const std::string body =
      sys::format("{} for you. Run: jail questions",
                  count == 1 ? "A question waits" : sys::format("{} questions wait", count));
  auto program =
      host::HostProgram::find({"notify-send", "--app-name=jail", "--", kText, body}, plan.paths);
  if (!program) return;
  program->fill_in(kText, "jail: " + sys::printable(text));
  sys::spawn_detached(program->to_spawn());
} catch (const sys::Error&) {
  return;  // The question can be answered without it.
}

}  // namespace

Json describe_question(const supervisor::RunContext& context, const Pending& pending) {
  const Json session = supervisor::describe_record(context.session->listing().record());
  sys::Strings details = pending.question.details;
  std::erase(details, "");
  Json left;
  if (pending.deadline) {
    const auto rest = *pending.deadline - std::chrono::steady_clock::now();
    left = std::max<int64_t>(rest / std::chrono::milliseconds(1), 0);
  }
  return {{"id", pending.id},           {"session", session["id"]},
          {"name", session["name"]},    {"project", session["project"]},
          {"kind", pending.topic.kind}, {"text", pending.question.text},
          {"details", details},         {"always", pending.topic.always.has_value()},
          {"timeout_ms", left}};
}

void Announcer::asked(const Pending& pending, bool is_attended) {
  if (!context_.session->is_listed()) return;
  if (!watchers_.empty())
    tell_watchers(notification_line("question", describe_question(context_, pending)));
  if (!is_attended && !context_.plan.is_quiet()) {
    terminal::print_notice(
        terminal::Tone::notice,
        "waiting for an answer: " +
            context_.find<audit::Log>()->redactor().clean_reason(pending.question.text),
        {sys::format("in another terminal: jail questions    jail answer {} yes|no", pending.id)});
  }
  if (notifying_.size() == 0 && has_desktop(context_.plan.user.environment))
    notifying_.spawn(notify_desktop());
}

void Announcer::answered(const std::string& id, bool allowed, const char* by) {
  tell_watchers(notification_line("answered", {{"id", id}, {"allowed", allowed}, {"by", by}}));
}

sys::Task<> Announcer::notify_desktop() {
  for (;;) {
    const std::vector<Pending> waiting = questions_.pending();
    if (waiting.empty() || waiting.back().id == notified_) co_return;
    notified_ = waiting.back().id;
    const std::string text =
        context_.find<audit::Log>()->redactor().clean_reason(waiting.back().question.text);
    show_notification(*context_.current_plan, text, waiting.size());
    co_await sys::sleep(context_.loop, kBetweenNotifications);
  }
}

void Announcer::tell_watchers(const std::string& line) {
  std::erase_if(watchers_, [&](const sys::Fd& watcher) { return !send_to_watcher(watcher, line); });
}

void Announcer::make_room() {
  std::erase_if(watchers_, [](const sys::Fd& watcher) {
    pollfd hang_up{watcher.get(), 0, 0};
    return ::poll(&hang_up, 1, 0) > 0;
  });
  if (watchers_.size() >= kMaxWatchers) {
    throw sys::Error(
        sys::format("{} connections watch this session's questions already", kMaxWatchers),
        "close some, and try again");
  }
}

void Announcer::add_watcher(sys::Fd client) {
  for (const Pending& pending : questions_.pending()) {
    if (!send_to_watcher(client,
                         notification_line("question", describe_question(context_, pending))))
      return;
  }
  watchers_.push_back(std::move(client));
}

}  // namespace jail::approvals
