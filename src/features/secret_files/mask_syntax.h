// Splits a file of keys and values into its values, its comments, and what cannot be parsed. It
// runs in the supervisor and in subcommands outside the jail. The text is untrusted.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jail::secret_files {

/// Held changes and drafts store these numbers.
enum class Syntax : uint8_t {
  dotenv,  ///< .env, as the dotenv libraries, Docker Compose and `source` read it.
  shell,   ///< A POSIX shell script, such as .envrc.
  ini,     ///< .npmrc.
  hcl,     ///< Terraform's *.tfvars.
  /// An agent's JSON or TOML settings. agent_settings/filter.h masks them, and they have no fields.
  document,
};

struct TextRange {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  std::string_view in(std::string_view text) const { return text.substr(begin, size()); }
  bool operator==(const TextRange&) const = default;
};

/// A piece of the file that could hold a secret. All that lies between fields is syntax, or a key.
struct Field {
  enum class Kind {
    value,
    comment,
    code,      ///< Words of a shell script.
    heredoc,   ///< The body of a shell's here-document.
    unparsed,  ///< Whole lines, without the last line ending.
  };

  Kind kind = Kind::value;
  std::string key;  ///< For a value. In HCL the keys of nested objects are joined by dots.
  TextRange range;  ///< Without the quotes.
  bool is_quoted = false;
  bool is_commented = false;  ///< As in "# KEY=value".
};

/// One line with its ending, or several if a value goes on.
struct Statement {
  std::string key;  ///< The first that it assigns, or "".
  TextRange range;
};

struct ParsedFile {
  std::vector<Field> fields;          ///< In the file's order.
  std::vector<Statement> statements;  ///< They cover all but a byte order mark.
};

ParsedFile parse_keys(Syntax syntax, std::string_view text);

}  // namespace jail::secret_files
