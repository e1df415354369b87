// The command lines, scripts and instructions in which jail looks for paths.
#include "features/references/mentions.h"
#include "features/references/shell_line.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using references::Word;

bool shell_line(std::string_view input) {
  const references::Lookup lookup = [](const std::string& name) {
    return name == "HOME" ? std::optional(Word::plain("/home/u")) : std::nullopt;
  };
  const auto commands = references::commands_in(input, lookup);
  for (const auto& words : commands) {
    HOLDS(!words.empty());
    for (const auto& word : words) HOLDS(word.variables.empty());
  }
  references::expand_word(input, lookup);
  return !commands.empty();
}

bool mentioned_paths(std::string_view input) {
  for (const auto& name : references::names_in_script(input)) HOLDS(!name.empty());
  const sys::Strings imports = references::imports_in(input);
  for (const auto& path : imports) HOLDS(!path.empty() && !has(path, "\n"));
  return !imports.empty();
}

const Target kShellLine("shell_line", shell_line,
                        {R"x(D=~/a; "$D/b c" ${X:-$HOME}/d 2>&1 > e | f "$(g 'h')" `i` # j)x"});
const Target kMentionedPaths("mentioned_paths", mentioned_paths,
                             {"@~/a.md `@b`\n```\n@c\n```\n. \"${HOME}/d.sh\" $E/f @g\\ h#i\n"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
