// Expands the references to variables and files that agents accept in their settings. The process
// that makes the plan runs it. The text may come from a project, which is untrusted, so the time
// taken is linear in its length.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace jail::agent_settings {

enum class Syntax { braces, dollar, env, file };
/// In the order of Syntax. The first also stands for ${NAME:-DEFAULT}.
inline constexpr std::string_view kSyntaxWords[] = {"${NAME}", "$NAME", "{env:NAME}",
                                                    "{file:PATH}"};

struct Reference {
  Syntax syntax;
  std::string name;  ///< Of the variable or the file.
  std::optional<std::string> otherwise;
};

/// Replaces each reference in `text` for which `value_of` gives a value.
std::string interpolate(
    std::string_view text,
    const std::function<std::optional<std::string>(const Reference&)>& value_of);

/// True for letters, digits and underscores that do not start with a digit.
bool is_variable_name(std::string_view word);

}  // namespace jail::agent_settings
