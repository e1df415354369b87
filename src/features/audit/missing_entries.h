// Sums up `would_refuse` records as the entries that a policy file in report mode lacks, in `jail
// log`. The records are untrusted: they may come from other machines, or have been edited.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace jail::audit {

class MissingEntries {
 public:
  /// Takes one line of a log, and passes over all but `would_refuse` records.
  void add(std::string_view line);

  bool empty() const { return files_.empty(); }
  /// For each policy file, TOML that belongs under its [ceiling].
  std::string toml() const;
  std::string json() const;

 private:
  /// By key and then by value, the sessions that needed it.
  using Keys = std::map<std::string, std::map<std::string, std::set<std::string>>>;

  std::map<std::string, Keys> files_;
};

}  // namespace jail::audit
