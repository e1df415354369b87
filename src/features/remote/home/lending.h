// Lends the user's secrets to a run on another machine, and renews them for it. It runs on your
// machine, where every refresh token stays. What the other machine asks for is not trusted: it gets
// only what it was lent at the start, and cannot have it renewed more often than a command here
// could.
#pragma once

#include <chrono>

#include "features/credentials/lender.h"
#include "features/credentials/settings.h"
#include "features/remote/home/remote_run.h"
#include "features/remote/wire.h"
#include "plan/plan.h"

namespace jail::remote {

/// Reads every secret that a local run would have into `visit`, and notes in `run` which of them
/// can be renewed.
void lend_secrets(const plan::Plan& plan, Visit& visit, RemoteRun& run);

class Renewer {
 public:
  Renewer(const plan::Plan& plan, const RemoteRun& run) : plan_(plan), run_(run) {}

  // Each throws sys::Error.
  std::string read_again(const std::string& name);
  /// `has` is the SHA-256 of the login as the other machine has it.
  std::string refresh(const std::string& name, const std::string& has,
                      const credentials::RefreshWish& wish);

 private:
  using Clock = std::chrono::steady_clock;
  struct Reading {
    std::string value;  ///< "" if it has failed.
    Clock::time_point due;
    Clock::time_point next_early_read;  ///< Until then, the source is not read before it is due.
  };

  const plan::Plan& plan_;
  const RemoteRun& run_;
  std::map<std::string, Clock::time_point> paused_until_;
  std::map<std::string, Reading> readings_;
};

}  // namespace jail::remote
