// Lists all that a run gets, as rows. `jail explain` prints them, and the supervisor writes them to
// the audit log. No row holds a variable's value. Rows can hold file names that a command chose, so
// escape them before they are shown.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "policy/origin.h"

namespace jail::plan {

struct Plan;

/// One thing that the run gets or is refused, and the profile line or option that says so.
struct Row {
  std::string kind;
  std::string subject;
  std::string origin;
};
using Rows = std::vector<Row>;

/// The title of a section, and the JSON keys of the section and of its rows' two columns.
struct Heading {
  std::string_view key;
  const char* title;
  const char* kind_key = "kind";
  const char* subject_key = "detail";
};

/// The section for services and host commands, to which more than one feature adds rows.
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
