// Works out what a policy file in report mode would refuse, and the entry that would admit it. The
// supervisor runs this, as do `jail explain` and `jail why`. The policy files are trusted; the
// values that are checked against them are not.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policy/org/ceiling.h"

namespace jail::policy {

/// Something that a run has or does, and that a file in report mode would refuse.
struct Objection {
  Origin rule;  ///< The line of that file.
  std::string key;
  /// As TOML: the value of `key` in the ceiling, or one entry of it, that would admit this. For
  /// `network.deny` and `network.offline` it is the target, since no entry beats those.
  std::string value;
  std::string asked_by;  ///< The option or the line of a profile, if any.

  std::string str() const { return key + " = " + value; }
};

/// The ceilings of the files in report mode. Each is judged alone, and none is enforced.
class Report {
 public:
  /// Null unless a file is in report mode. The copies of a Policy share one Report.
  static Report* of(const Policy& policy);
  void attach_to(Policy& policy) &&;

  void add(std::shared_ptr<const Ceiling> ceiling) { ceilings_.push_back(std::move(ceiling)); }
  const std::vector<std::shared_ptr<const Ceiling>>& ceilings() const { return ceilings_; }

  /// These add to objections().
  void note(const Item& item);
  /// For something that only `key = true` admits.
  void note_every(const std::string& key, const Origin& origin);
  void note_project(const std::string& root);
  const std::vector<Objection>& objections() const { return objections_; }

  /// For a connection that `rules` allow.
  std::vector<Objection> against(const Rules& rules, const Endpoint& target) const;

 private:
  void keep(Objection objection);

  std::vector<std::shared_ptr<const Ceiling>> ceilings_;
  std::vector<Objection> objections_;
};

}  // namespace jail::policy
