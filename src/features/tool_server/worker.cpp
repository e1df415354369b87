#include "features/tool_server/worker.h"

#include <sys/prctl.h>

#include <csignal>

#include "cli/target.h"
#include "features/changes/operations/fork.h"
#include "features/changes/operations/snapshot.h"
#include "features/tool_server/change_report.h"
#include "ipc/channel.h"
#include "ipc/task_channel.h"
#include "supervisor/start_detached.h"
#include "sys/format.h"

namespace jail::tool_server {
namespace {

struct WorkReport {
  bool is_result = false;
  std::string text;  ///< The result as JSON, or else the step that is under way.
};
using WorkerChannel = ipc::Channel<WorkReport, WorkOrder>;

class Worker : public changes::Observer {
 public:
  explicit Worker(const WorkerChannel& server) : server_(server) {}

  Json operator()(const StartOrder& order) { return start(order.request, order.lifeline); }

  Json operator()(const ForkOrder& order) {
    const plan::Request request = changes::make_fork(
        changes::Selection({.project = order.project, .word = order.source}, *this),
        order.additions);
    return start(request, order.lifeline);
  }

  Json operator()(const SnapshotOrder& order) {
    const changes::Selection selection({.project = order.project, .word = order.source}, *this);
    const size_t left_out = changes::take_snapshot(selection, order.name).left_out.size();
    return {{"files_left_out", left_out}};
  }

  Json operator()(const ChangesOrder& order) {
    const changes::Selection selection({order.project, order.source, order.paths}, *this);
    return report_changes(selection, order.wants_patch, order.max_output);
  }

  changes::undo::Progress begin_step(const std::string& step) override {
    return [this, step, shown = -1](double share) mutable {
      const int percent = static_cast<int>(share * 100);
      if (std::exchange(shown, percent) != percent) report(sys::format("{}: {}%", step, percent));
    };
  }

 private:
  void report(const std::string& status) const {
    if (!server_.send({false, status})) throw sys::Error("the call was cancelled", "", ECANCELED);
  }

  Json start(const plan::Request& request, const sys::Fd& lifeline) const {
    report("starting the jail");
    const auto started = supervisor::start_detached(request, {.lifeline = lifeline.get()});
    const std::string messages = cli::printable_lines(started.messages);
    std::ignore = ::write(STDERR_FILENO, messages.data(), messages.size());
    if (started.id.empty()) throw sys::Error("the jail has not started");
    return {{"id", started.id}};
  }

  const WorkerChannel& server_;
};

}  // namespace

sys::Task<Json> run_in_worker(sys::Loop& loop, WorkOrder order, std::string& status, int held) {
  auto [ours, theirs] = sys::make_socket_pair(SOCK_SEQPACKET);
  sys::spawn_detached({.argv = {"jail", kWorkerSubcommand},
                       .streams = {theirs.get(), held, STDERR_FILENO},
                       .directory = "",
                       .environment = sys::entries_of(sys::current_environment())});
  theirs.reset();
  ipc::TaskChannel<WorkOrder, WorkReport> worker(loop, std::move(ours), ipc::kMaxMessageSize);
  co_await worker.send(order);
  for (;;) {
    const std::optional<WorkReport> report = co_await worker.receive();
    if (!report) break;
    if (report->is_result) co_return Json::parse(report->text);
    status = report->text;
  }
  throw sys::Error(std::holds_alternative<StartOrder>(order) ? "the jail could not start"
                                                             : "jail could not do that",
                   "the user finds the cause in this server's log, which is its stderr");
}

int serve_as_worker() try {
  ::prctl(PR_SET_NAME, "jail");  // The kernel has named it "exe".
  // The client may have closed stderr, and a paused session must still be resumed.
  std::signal(SIGPIPE, SIG_IGN);
  const WorkerChannel server(ipc::duplicate(STDIN_FILENO));
  const std::optional<WorkOrder> order = server.receive();
  if (!order) return 0;
  Worker worker(server);
  server.send({true, to_text(std::visit(worker, *order))});
  return 0;
} catch (const sys::Error& error) {
  if (error.code() != ECANCELED) throw;
  return 0;
}

}  // namespace jail::tool_server
