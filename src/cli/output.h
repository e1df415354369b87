// Prints tables and JSON, and writes output files, for the subcommands that run outside a jail. The
// text may come from a jailed command, so tables and JSON escape it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "sys/fd.h"
#include "sys/text.h"

namespace jail::cli {

using Json = nlohmann::ordered_json;

/// Prints one JSON document, in ASCII. Bytes that are not UTF-8 become U+FFFD.
void print_json(const Json& document);

/// Rows as aligned columns, each line indented by two spaces and each cell escaped.
std::string table(const std::vector<sys::Strings>& rows);

/// Escapes everything in untrusted text that could control a terminal, except newlines and tabs.
std::string printable_lines(std::string_view text);

/// A file that the user has named for output; "-" is stdout. A jailed command may run before it is
/// written, so its folder is opened at once, and whatever then has its name is replaced.
class OutputFile {
 public:
  /// Throws sys::Error if it could not be written.
  explicit OutputFile(const std::string& path);

  void write(std::string_view text, mode_t mode) const;

 private:
  std::string name_;
  sys::Fd folder_;
  sys::Fd stream_;
};

}  // namespace jail::cli
