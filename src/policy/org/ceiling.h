// Enforces the org policy's ceiling: the most that any profile, option or live grant may allow. The
// supervisor runs this. The org policy is trusted, because only root can write it; the values that
// are checked against it are not.
#pragma once

#include <string>
#include <vector>

#include "policy/org/bounds.h"
#include "policy/org/org.h"
#include "sys/error.h"

namespace jail::policy {

/// The error for what the org policy refuses.
class OrgRefusal : public sys::Error {
 public:
  explicit OrgRefusal(const sys::Error& error, const Policy& baseline = {})
      : Error(error), baseline_(std::make_shared<Policy>(baseline)) {}

  /// What the org policy alone sets, such as where the log goes.
  const Policy& baseline() const { return *baseline_; }

 private:
  std::shared_ptr<const Policy> baseline_;
};

/// Throws OrgRefusal, with the org policy's file and line, if `item` exceeds the ceiling. Every
/// grant to a running session has to come through here.
void check_grant(const Policy& policy, const Item& item);
/// The line of the org policy that forbids `item`, or "".
std::string ceiling_against(const Policy& policy, const Item& item);
/// Like ceiling_against(), for an item that the run will use unless it is forbidden. A policy in
/// report mode records the item.
std::string claim(const Policy& policy, const Item& item);
/// Whether the run may have a credential that jail has found among the user's own settings, at
/// `origin`. Report mode notes it.
bool claim_credential(const Policy& policy, const Origin& origin);
/// The entry of network.allow to ask for, in order to reach `target`. A name alone stands for ports
/// 80 and 443, of which a ceiling may admit only one.
std::string entry_to_reach(const Policy& policy, const Endpoint& target);

/// The limit for every layer, option, prompt and live grant. It refuses whatever it does not name,
/// so a key that is added to jail later is closed by default.
class Ceiling {
 public:
  /// `own` holds the items of the org policy's profiles, and `baseline` is their merge with `base`.
  Ceiling(const Org& org, const std::vector<Item>& own, Policy baseline, Locate locate);

  /// A copy that admits only what `other` admits too. The folders for projects stay this one's.
  std::shared_ptr<Ceiling> within(std::shared_ptr<const Ceiling> other) const;

  /// Throws unless `item` is within the ceiling.
  void check(const Item& item) const;
  /// The line that forbids `item`, or nothing if it is admitted.
  std::optional<Origin> objection(const Item& item) const;
  /// For an item of a built-in profile: false if it is to be left out. Throws if it exceeds the
  /// ceiling and its key has no exemption for built-in profiles. enforce() handles hosts.
  bool keeps_built_in(const Item& item) const;
  /// True for a line in a file of the policy, or of a profile that it applies.
  bool is_own(const Origin& origin) const {
    return sys::contains(baseline_.org_files, origin.source);
  }
  /// True if the ceiling says `key = true`.
  bool admits_every(const std::string& key) const;
  /// Drops every host and port beyond the ceiling, whatever has added it, and lists those in
  /// `dropped`.
  void enforce(Rules& rules, List<std::string>& dropped) const;
  /// The entries that the ceiling would need in order to admit a connection that `rules` allow.
  std::vector<Item> missing_for(const Rules& rules, const Endpoint& target) const;
  bool admits_project(const std::string& root) const;
  /// Throws unless the folder may be a project.
  void check_project(const std::string& root) const;

  /// The line of its first [ceiling].
  const Origin& origin() const { return origin_; }
  /// What a run has from `base` and the org policy alone.
  const Policy& baseline() const { return baseline_; }

 private:
  std::vector<Item> bounds_of(const std::string& key) const { return bounds_for(key, bounds_); }
  bool admits_scalar(const Item& item) const;
  std::vector<Item> bounds_of_allowed_hosts(const Rules& rules) const;

  Origin origin_;
  std::optional<List<std::string>> projects_;
  std::vector<Item> bounds_;
  Policy baseline_;
  Locate locate_;
  std::shared_ptr<const Ceiling> other_;
};

}  // namespace jail::policy
