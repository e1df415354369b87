// Decides which messages pass between an IDE's MCP server and the command: those for diffs,
// selections and diagnostics. It runs in the confined relay process. The command's messages are
// hostile, and the IDE's may concern files that the command must not read.
#pragma once

#include <functional>
#include <map>

#include "features/editors/relay_protocol.h"
#include "features/editors/rpc.h"

namespace jail::editors {

class IdeFilter {
 public:
  /// Returns the path to use in place of the question's, or "" to refuse it.
  using Judge = std::function<std::string(const PathQuestion&)>;

  /// The IDE finds the agent's terminal by the process `pid`.
  IdeFilter(Judge judge, int pid) : judge_(std::move(judge)), pid_(pid) {}

  Routed from_agent(const std::string& text);
  Routed from_editor(const std::string& text);

 private:
  /// These return the parameters to pass on, or throw sys::Error with the reason for a refusal.
  Json admit(const std::string& method, const Json& params) const;
  Json admit_tool(const std::string& tool, const Json& arguments) const;
  std::string judged(PathQuestion::Use use, const std::string& path) const;

  Json filter_result(const std::string& call, const Json& result) const;
  Json filter_diagnostics(const Json& files) const;
  /// Null if the command may not read the file.
  Json filter_selection(const Json& selection) const;

  Judge judge_;
  int pid_;
  /// The calls that await an answer, by the id that the IDE got: the command's id, and the method
  /// or tool. The ids are jail's own, so that no answer can be taken for another call's.
  std::map<uint64_t, std::pair<Json, std::string>> pending_;
  uint64_t last_id_ = 0;
};

}  // namespace jail::editors
