// The supervisor's side of sudo: it takes requests from the jail, which are not trusted, and starts
// a helper for each. Before the command starts, it brings the layer up to date in the same way.
#pragma once

#include <list>

#include "features/system_layer/layer.h"
#include "features/system_layer/sudo_protocol.h"
#include "net/listener.h"
#include "supervisor/child_process.h"
#include "supervisor/run_context.h"

namespace jail::system_layer {

class RunningRoot : public supervisor::RunningFeature {
 public:
  RunningRoot(const supervisor::RunContext& context, const Layer& layer);
  ~RunningRoot() override;

  void when_ready(const sys::Callback& ready) override;
  void set_paused(bool paused) override;
  void stop(std::chrono::milliseconds grace) override;

 private:
  struct ScriptResult {
    bool is_ok = false;
    std::string output;  ///< Its end, if it is long.
  };

  sys::Task<> serve(sys::Fd client);
  void start_helper(SudoRequest request, sys::Fd client);
  void signal_all(int number) const;

  // In updates.cpp.
  sys::Task<> update(sys::Callback ready);
  sys::Task<> recover();
  sys::Task<> restore();
  sys::Task<> install();
  sys::Task<ScriptResult> run_script(std::string script, sys::Strings arguments);

  const supervisor::RunContext& context_;
  const Layer& layer_;
  std::vector<WritableMount> writable_;
  std::list<supervisor::ChildProcess> helpers_;
  sys::TaskGroup tasks_;
  std::optional<net::Listener> listener_;
};

}  // namespace jail::system_layer
