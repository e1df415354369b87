// The supervisor's side of a jail without namespaces. In place of mounts it makes folders and links
// on the host, and in place of a network namespace it makes the command's sockets. The LaunchSpec
// is trusted; the command's socket calls are not.
#pragma once

#include "sandbox/jail.h"

namespace jail::sandbox {

class LandlockOnlyJail final : public Jail {
 public:
  explicit LandlockOnlyJail(const Inheritance& inherited) : Jail(false), inherited_(inherited) {}
  ~LandlockOnlyJail() override;

  /// Makes the run's scratch folder, which the destructor removes.
  void prepare(const plan::Plan& plan) override;
  void build(const plan::LaunchSpec& spec) override;
  sys::Fd socket(int domain, int type, int protocol) override;
  Decider decider(sys::Loop& loop, net::Egress& egress) const override;
  void populate(int home) const override;

  int root() const override { return root_.get(); }
  Usage usage(const plan::LaunchSpec& spec) const override { return {root(), spec, pid_}; }
  bool owns_listener(uint16_t port) const override;
  void end() override;

 private:
  void start_reaper();

  const Inheritance& inherited_;
  const plan::LaunchSpec* spec_ = nullptr;
  pid_t reaper_ = 0;
  sys::Fd root_;
  sys::Fd all_;      ///< The parent of every run's scratch folder.
  sys::Fd scratch_;  ///< This run's scratch folder, locked to show that it is in use.
};

}  // namespace jail::sandbox
