#include "cli/output.h"

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include "cli/parser.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::cli {

void print_json(const Json& document) {
  print(document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
}

std::string table(const std::vector<sys::Strings>& rows) {
  constexpr size_t kMaxAlignedWidth = 48;  // One long path should not push every row apart.
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].size() <= kMaxAlignedWidth) widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      std::string cell = sys::printable(row[i]);
      cell.resize(std::max(cell.size(), widths[i]), ' ');
      line += "  " + cell;
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string printable_lines(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\n\t"), text.size());
    safe += sys::printable(text.substr(0, end)).append(text.substr(end, 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return safe;
}

OutputFile::OutputFile(const std::string& path) : name_(sys::name_of(path)) {
  if (path == "-" || (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"))) {
    stream_ =
        sys::own(path == "-" ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                             : ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY),
                 "write", path);
    return;
  }
  const std::string folder = sys::join_path(".", sys::parent_of(path));
  folder_ = sys::own(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), "write", path);
  sys::check(::access(folder.c_str(), W_OK), "write", path);
  if (const auto there = sys::stat_at(folder_.get(), name_); there && S_ISDIR(there->st_mode))
    throw sys::Error("cannot write " + path + ": it is a folder", "name a file");
}

void OutputFile::write(std::string_view text, mode_t mode) const {
  stream_ ? sys::write_all(stream_.get(), text, name_)
          : sys::replace_file(folder_.get(), name_, text, mode);
}

}  // namespace jail::cli
