// Prepares a run's layer and keeps it locked, from before the plan is made until the jail is gone.
// The supervisor runs it. Earlier commands have written the layer, so its files are not trusted.
#pragma once

#include "features/system_layer/generations.h"
#include "features/system_layer/holder.h"
#include "features/system_layer/skeleton.h"
#include "plan/run_state.h"

namespace jail::system_layer {

class Layer : public plan::RunState {
 public:
  /// Makes what is missing of the layer, and starts the holder, which mounts it meanwhile.
  explicit Layer(const plan::PartialPlan& plan);
  ~Layer() override;

  /// Gives the plan the layout that is being mounted.
  void confirm(const plan::PartialPlan& plan, plan::Contribution& own) override;
  /// Waits for the mounts.
  plan::Additions prepare(const std::shared_ptr<const plan::Plan>& plan) override;

  /// Throws if the jail with this root folder lacks a file that root would need to repair it.
  void check_essentials(int root) const;

  const Layout& layout() const { return layout_; }
  int generation() const { return generation_.folder.get(); }

 private:
  void start_holder(const plan::PartialPlan& plan);

  Layout layout_;
  std::vector<Leased> leases_;
  Generation generation_;
  std::string socket_;
  HolderChannel holder_;
};

/// Puts `layout` into a plan's findings, along with the plan::System that it makes.
void add_findings(const plan::PartialPlan& plan, const Layout& layout, sys::TypedMap& findings);

}  // namespace jail::system_layer
