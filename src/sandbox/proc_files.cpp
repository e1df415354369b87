#include "sandbox/proc_files.h"

#include <fcntl.h>

#include <array>
#include <charconv>

#include "sys/fd.h"
#include "sys/format.h"

namespace jail::sandbox {

std::string read_proc_file(pid_t pid, std::string_view name) {
  const sys::Fd file(::open(sys::format("/proc/{}/{}", pid, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  for (std::array<char, 4096> piece; file;) {
    const ssize_t size = sys::retry([&] { return ::read(file.get(), piece.data(), piece.size()); });
    if (size < 0) return "";
    if (size == 0) break;
    text.append(piece.data(), size);
  }
  return text;
}

std::string_view line_after(std::string_view text, std::string_view label) {
  size_t at = 0;
  while (!text.substr(at).starts_with(label)) {
    at = text.find('\n', at);
    if (at++ == std::string_view::npos) return {};
  }
  text.remove_prefix(at + label.size());
  return sys::trim(text.substr(0, text.find('\n')));
}

uint64_t number_after(std::string_view text, std::string_view label, int base) {
  const std::string_view digits = line_after(text, label);
  uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, base);
  return number;
}

sys::Strings fields_in_stat(std::string_view line) {
  return sys::split(line.substr(line.rfind(')') + 1), ' ');
}

sys::Strings stat_fields(pid_t pid) { return fields_in_stat(read_proc_file(pid, "stat")); }

bool is_stopped(pid_t pid) {
  return line_after(read_proc_file(pid, "status"), "State:").starts_with('T');
}

}  // namespace jail::sandbox
