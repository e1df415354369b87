#include "features/sessions/server_notices.h"

#include <set>

#include "features/sessions/operations/servers.h"
#include "policy/org/ceiling.h"
#include "supervisor/session/session.h"
#include "sys/format.h"

namespace jail::sessions {
namespace {

/// Looks for servers only in the seconds after output, so that an idle jail costs nothing.
class ServerNotices : public supervisor::RunningFeature {
 public:
  explicit ServerNotices(const supervisor::RunContext& context) : context_(context) {
    watching_.spawn(watch());
  }

 private:
  static constexpr size_t kMaxNotices = 10;
  static constexpr int kLooksAfterOutput = 5;
  /// From here on, ports are those that the kernel picks for tests and helpers.
  static constexpr uint16_t kFirstEphemeralPort = 32768;

  sys::Task<> watch() {
    supervisor::Display& display = context_.session->display();
    while (told_.size() < kMaxNotices) {
      co_await display.changed();
      for (int round = 0; round < kLooksAfterOutput; ++round) {
        co_await sys::sleep(context_.loop, std::chrono::seconds(1));
        if (prints_lines(display.line())) look();
      }
    }
  }

  /// False while a program draws on the terminal, or edits a line there.
  static bool prints_lines(const terminal::PtyMaster& line) {
    return line.is_open() && (line.settings().c_lflag & ICANON) != 0 &&
           !line.modes().on_alternate_screen() && line.modes().pending().empty();
  }

  void look() {
    for (const auto& [port, host_port] : servers_of(context_)) {
      if (host_port != 0 || port >= kFirstEphemeralPort || told_.size() == kMaxNotices ||
          !told_.insert(port).second)
        continue;
      const auto grant = policy::option_item("network.publish", "", std::to_string(port));
      if (!policy::ceiling_against(context_.plan.policy, grant).empty()) continue;
      context_.print_notice(
          sys::format("a server listens on port {} in the jail", port),
          {sys::format("to reach it from your machine: jail publish {} {}",
                       context_.session->listing().record().label(), publishing(port))});
    }
  }

  const supervisor::RunContext& context_;
  std::set<uint16_t> told_;
  sys::TaskGroup watching_;
};

}  // namespace

std::unique_ptr<supervisor::RunningFeature> start_server_notices(
    const supervisor::RunContext& context) {
  if (!context.session->has_display() || !context.session->is_listed() || context.plan.is_quiet() ||
      !context.plan.backend->can().own_network)
    return nullptr;
  return std::make_unique<ServerNotices>(context);
}

}  // namespace jail::sessions
