#include "features/conversations/runs.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/state.h"
#include "sys/files.h"

namespace jail::conversations {
namespace {

constexpr const char* kRunsFile = "agent-runs";
constexpr int kRunFormat = 1;
/// Beyond this, the older half is dropped.
constexpr off_t kMaxRunsSize = 256 << 10;

}  // namespace

void record_run(const plan::PartialPlan& plan, const AgentRun& run) {
  const nlohmann::json row{kRunFormat,    run.session, run.name,    run.agent,
                           run.directory, run.home,    run.started, run.ended};
  const sys::Fd folder =
      host::open_state(plan.user, host::project_state(plan.user, plan.paths.project()));
  const sys::Fd file = sys::open_at(folder.get(), kRunsFile, O_WRONLY | O_CREAT | O_APPEND, 0600);
  sys::write_all(file.get(),
                 row.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n",
                 kRunsFile);
  if (sys::stat_of(file.get()).st_size <= kMaxRunsSize) return;
  const std::string text = sys::read_file_at(folder.get(), kRunsFile).value_or("");
  sys::replace_file(folder.get(), kRunsFile, text.substr(text.find('\n', text.size() / 2) + 1));
}

std::vector<AgentRun> list_runs(const host::User& user, const std::string& project) {
  const auto text = sys::read_file(host::project_state(user, project) + "/" + kRunsFile);
  std::vector<AgentRun> runs;
  for (const std::string& line : sys::split(text.value_or(""), '\n')) {
    try {
      const auto row = nlohmann::json::parse(line);
      if (row.at(0) != kRunFormat)
        throw sys::Error("a later version of jail has listed this project's runs", "upgrade jail");
      AgentRun run{row.at(1), row.at(2), row.at(3), row.at(4), row.at(5), row.at(6), row.at(7)};
      std::erase_if(runs, [&](const AgentRun& one) { return one.session == run.session; });
      runs.push_back(std::move(run));
    } catch (const nlohmann::json::exception&) {
      continue;  // A full disk has cut the line short.
    }
  }
  std::ranges::stable_sort(runs, std::greater(), &AgentRun::started);
  return runs;
}

}  // namespace jail::conversations
