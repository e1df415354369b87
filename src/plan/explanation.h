// All that a run gets, as rows for `jail explain` and the audit log. No row holds a variable's
// value.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "policy/origin.h"

namespace jail::plan {

struct Plan;

/// One thing that the run gets or is refused, and the line that says so.
struct Row {
  std::string kind;
  std::string subject;
  std::string origin;
};
using Rows = std::vector<Row>;

/// The title of some rows, and the names that they and their two columns have in JSON.
struct Heading {
  std::string_view key;
  const char* title;
  const char* kind_key = "kind";
  const char* subject_key = "detail";
};

/// For the programs that run beside the command, which more than one feature starts.
constexpr Heading kServicesHeading{"beside", "Services and host commands"};

class Explanation {
 public:
  struct Section {
    Heading heading;
    Rows rows;
  };

  explicit Explanation(const Plan& plan);

  /// The rows under this heading. The first call adds the section, which JSON lists even if empty.
  Rows& under(const Heading& heading);
  const std::deque<Section>& sections() const { return sections_; }

 private:
  std::deque<Section> sections_;
};

}  // namespace jail::plan
