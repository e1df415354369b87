#include "features/secret_files/search_report.h"

#include <algorithm>
#include <set>

#include "features/secret_files/masked_copy.h"
#include "sys/append.h"
#include "sys/format.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::secret_files {
namespace {

constexpr size_t kNamedAtStart = 3;
constexpr plan::Heading kSecretsHeading{"secret_files", "Secret files", "state", "path"};

bool lies_in_project(const plan::PartialPlan& plan, const std::string& path) {
  return plan.project && sys::is_within(path, plan.paths.project());
}

void announce_some(const plan::PartialPlan& plan, sys::Strings paths, std::string_view one,
                   std::string_view several) {
  if (paths.empty()) return;
  std::stable_partition(paths.begin(), paths.end(),
                        [&](auto& path) { return lies_in_project(plan, path); });
  sys::Strings names;
  for (size_t i = 0; i < std::min(paths.size(), kNamedAtStart); ++i)
    names.push_back(name_for_user(plan, paths[i]));
  if (paths.size() > names.size()) names.emplace_back("… see jail explain");
  // A name alone would match at every depth, and one that starts with ~ or $ would be expanded.
  const auto has_name = [&](const std::string& path) { return path.ends_with("/" + names[0]); };
  const bool is_ambiguous =
      names[0].find_first_of("~$!-") == 0 || std::ranges::count_if(paths, has_name) > 1;
  const std::string pattern = policy::literal_pattern(
      lies_in_project(plan, paths[0]) ? (is_ambiguous ? "./" : "") + names[0] : paths[0]);
  const bool has_keys = std::ranges::any_of(paths, [&](const std::string& path) {
    return lies_in_project(plan, path) && syntax_of(plan.policy, path);
  });
  terminal::print_notice(
      terminal::Tone::notice,
      sys::format("{} {} hidden from the command ({}); to show {}: jail --unhide {} …{}",
                  paths.size(), paths.size() == 1 ? one : several, sys::join(names, ", "),
                  paths.size() == 1 ? "it" : "one", sys::shell_quote(pattern),
                  has_keys ? "; one value: jail allow --show-key KEY" : ""));
}

}  // namespace

std::string name_for_user(const plan::PartialPlan& plan, const std::string& path) {
  return lies_in_project(plan, path) ? sys::relative_to(path, plan.paths.project())
                                     : plan.user.show(path);
}

void announce_hidden(const plan::PartialPlan& plan, const Secrets& secrets) {
  sys::Strings secret;
  sys::Strings unsearchable;
  for (const Finding& finding : secrets.findings()) {
    // The user does not expect the command to see their private paths, so these are not announced.
    if (finding.reason == Finding::Reason::private_path) continue;
    (finding.reason == Finding::Reason::unsearchable ? unsearchable : secret)
        .push_back(finding.path);
  }
  announce_some(plan, std::move(secret), "secret file is", "secret files are");
  announce_some(plan, std::move(unsearchable), "path cannot be searched for secrets, and is",
                "paths cannot be searched for secrets, and are");
}

void explain_findings(const plan::Plan& plan, plan::Explanation& explanation) {
  const Secrets& secrets = plan.found<Secrets>();
  plan::Rows& rows = explanation.under(kSecretsHeading);
  const auto add = [&](const char* state, const Finding& finding) {
    rows.push_back({state, finding.path,
                    sys::format("{} ({})", describe(finding.reason), finding.origin.str())});
  };
  std::set<std::string> readable;
  for (const auto& path : plan.spec.not_hidden) readable.insert(path.value);
  for (const Finding& finding : secrets.findings()) {
    const std::string real = sys::resolve(finding.path).real;
    add(readable.contains(real)            ? "readable"
        : plan.facts.masked.contains(real) ? "masked"
                                           : "hidden",
        finding);
  }
  for (const Finding& finding : secrets.shown()) add("shown", finding);
  for (const Finding& finding : secrets.made()) add("made inside", finding);
  sys::append(rows, shown_key_rows(plan));
}

}  // namespace jail::secret_files
