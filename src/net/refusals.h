// The refusals that the supervisor lists at exit. The command chooses what is refused, so the list
// is bounded.
#pragma once

#include <string>
#include <vector>

namespace jail::net {

/// A connection or lookup that was refused, with its repeats merged. Its text is safe to print.
struct Refusal {
  std::string target;  ///< "host:port", or the host alone for a lookup.
  std::string reason;  ///< Such as "no profile allows it".
  std::string option;  ///< What lifts it, such as "--allow pypi.org"; empty if no option does.
  size_t count = 0;
};

/// The refusals of a run. Those beyond kMaxRefusals are counted in one last entry.
class Refusals {
 public:
  /// A refusal with a count of 0 is listed, but does not count as a repeat.
  void add(Refusal refusal);
  void forget(const std::string& target);
  /// In order of first refusal.
  std::vector<Refusal> list() const;

 private:
  std::vector<Refusal> listed_;
  size_t unlisted_ = 0;
};

}  // namespace jail::net
