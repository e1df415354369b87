#include "features/changes/operations/patch.h"

#include <algorithm>
#include <dtl/dtl.hpp>
#include <functional>
#include <sstream>

#include "sys/format.h"
#include "sys/text.h"

namespace jail::changes {
namespace {

/// Calls `take` with each line, escaped but for its tabs.
void each_line(std::string_view text, const std::function<void(std::string)>& take) {
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    std::string line;
    for (size_t from = 0, tab = 0; from <= end; from = tab + 1) {
      tab = std::min(text.substr(0, end).find('\t', from), end);
      line += sys::printable(text.substr(from, tab - from)) + (tab < end ? "\t" : "");
    }
    if (end == text.size()) line += "\n\\ No newline at end of file";
    take(std::move(line));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

sys::Strings escaped_lines(std::string_view text) {
  sys::Strings lines;
  each_line(text, [&](std::string line) { lines.push_back(std::move(line)); });
  return lines;
}

/// One hunk, for all that lies between the lines that both start and end with.
std::string one_hunk(std::string_view before, std::string_view after) {
  const size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
  const size_t start = before.substr(0, same).rfind('\n') + 1;
  const auto first = std::ranges::count(before.substr(0, start), '\n');
  before.remove_prefix(start);
  after.remove_prefix(start);
  const size_t differs =
      before.rend() -
      std::mismatch(before.rbegin(), before.rend(), after.rbegin(), after.rend()).first;
  const size_t line_end = before.find('\n', differs);
  const size_t tail = line_end == std::string_view::npos ? 0 : before.size() - line_end - 1;

  std::string lines;
  const auto add = [&](char sign, std::string_view text) {
    size_t count = 0;
    each_line(text.substr(0, text.size() - tail), [&](const std::string& line) {
      lines += sign + line + "\n";
      ++count;
    });
    return sys::format("{},{}", count == 0 ? first : first + 1, count);
  };
  const std::string removed = add('-', before);
  const std::string added = add('+', after);
  return sys::format("@@ -{} +{} @@\n", removed, added) + lines;
}

}  // namespace

std::string unified_hunks(std::string_view before, std::string_view after) {
  if (std::max(before.size(), after.size()) > kMaxDiffedSize) return one_hunk(before, after);
  dtl::Diff<std::string> diff(escaped_lines(before), escaped_lines(after));
  diff.compose();
  diff.composeUnifiedHunks();
  std::ostringstream hunks;
  diff.printUnifiedFormat(hunks);
  return hunks.str();
}

}  // namespace jail::changes
