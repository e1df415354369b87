#include "features/changes/operations/patch_text.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "features/changes/undo/line_diff.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/text.h"

namespace jail::changes {
namespace {

constexpr size_t kContextLines = 3;

void add_patch_lines(std::string& text, char sign, const undo::Lines& lines,
                     undo::LineRange range) {
  for (const std::string_view line : range.of(lines)) {
    text += sign;
    text += line;
    if (!line.ends_with('\n')) text += "\n\\ No newline at end of file\n";
  }
}

/// One hunk of the patch, for changes that lie so close that they share their context.
void add_hunk(std::string& text, std::span<const undo::Hunk> changes, const undo::Lines& before,
              const undo::Lines& after) {
  const size_t lead = std::min(kContextLines, changes.front().before.begin);
  const size_t trail = std::min(kContextLines, before.size() - changes.back().before.end);
  const auto position = [&](undo::LineRange undo::Hunk::*side) {
    const size_t begin = (changes.front().*side).begin - lead;
    const size_t count = (changes.back().*side).end + trail - begin;
    return sys::format("{},{}", count == 0 ? begin : begin + 1, count);
  };
  text +=
      sys::format("@@ -{} +{} @@\n", position(&undo::Hunk::before), position(&undo::Hunk::after));
  size_t done = changes.front().before.begin - lead;
  for (const undo::Hunk& change : changes) {
    add_patch_lines(text, ' ', before, {done, change.before.begin});
    add_patch_lines(text, '-', before, change.before);
    add_patch_lines(text, '+', after, change.after);
    done = change.before.end;
  }
  add_patch_lines(text, ' ', before, {done, done + trail});
}

std::string deflated(std::string_view content) {
  uLongf size = ::compressBound(content.size());
  std::string bytes(size, '\0');
  if (::compress2(reinterpret_cast<Bytef*>(bytes.data()), &size,
                  reinterpret_cast<const Bytef*>(content.data()), content.size(),
                  Z_BEST_SPEED) != Z_OK)
    throw sys::Error("cannot compress a file for the patch");
  bytes.resize(size);
  return bytes;
}

/// Five digits for up to four bytes.
void add_base85(std::string& text, std::string_view bytes) {
  constexpr std::string_view kBase85 =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
  uint32_t number = 0;
  for (size_t at = 0; at < 4; ++at)
    number = number << 8 | (at < bytes.size() ? static_cast<uint8_t>(bytes[at]) : 0U);
  std::array<char, 5> digits{};
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, number /= 85)
    *digit = kBase85[number % 85];
  text.append(digits.data(), digits.size());
}

}  // namespace

std::string unified_hunks(std::string_view before, std::string_view after) {
  const undo::Lines old_lines = undo::split_lines(before);
  const undo::Lines new_lines = undo::split_lines(after);
  const std::vector<undo::Hunk> changes = undo::diff_lines(old_lines, new_lines);
  std::string text;
  for (size_t first = 0, end = 1; first < changes.size(); first = end++) {
    while (end < changes.size() &&
           changes[end].before.begin - changes[end - 1].before.end <= 2 * kContextLines)
      ++end;
    add_hunk(text, std::span(changes).subspan(first, end - first), old_lines, new_lines);
  }
  return text;
}

std::string escape_lines(std::string_view text, bool keeps_crlf) {
  std::string escaped;
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of("\t\n"), text.size());
    const size_t next = std::min(end + 1, text.size());
    if (keeps_crlf && text.substr(0, next).ends_with("\r\n")) --end;
    escaped += sys::printable(text.substr(0, end));
    escaped += text.substr(end, next - end);
    text.remove_prefix(next);
  }
  return escaped;
}

std::string binary_literal(std::string_view content) {
  constexpr size_t kBytesPerLine = 52;
  // A line starts with the letter for its number of bytes.
  constexpr std::string_view kLengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  const std::string bytes = deflated(content);
  std::string text = sys::format("literal {}\n", content.size());
  for (size_t start = 0; start < bytes.size(); start += kBytesPerLine) {
    const std::string_view line = std::string_view(bytes).substr(start, kBytesPerLine);
    text += kLengths[line.size() - 1];
    for (size_t at = 0; at < line.size(); at += 4) add_base85(text, line.substr(at, 4));
    text += '\n';
  }
  return text + '\n';
}

std::string quote_name(const std::string& name) {
  if (name.find_first_of("\"\\") == std::string::npos && sys::printable(name) == name) return name;
  std::string quoted = "\"";
  for (const char character : name) {
    const auto byte = static_cast<uint8_t>(character);
    if (byte == '"' || byte == '\\') quoted += '\\';
    quoted +=
        byte >= ' ' && byte <= '~' ? std::string(1, character) : sys::format("\\{:03o}", byte);
  }
  return quoted + '"';
}

}  // namespace jail::changes
