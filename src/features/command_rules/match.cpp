#include "features/command_rules/match.h"

#include <algorithm>

#include "sys/path.h"

namespace jail::command_rules {
namespace {

using Words = std::span<const std::string>;

/// "--context=prod" also counts as the two words "--context" and "prod".
bool has_in_order(Words arguments, Words wanted) {
  const auto take = [&](std::string_view word) {
    const bool is_next = !wanted.empty() && wanted.front() == word;
    if (is_next) wanted = wanted.subspan(1);
    return is_next;
  };
  for (const std::string_view argument : arguments) {
    if (take(argument) || !argument.starts_with('-')) continue;
    const size_t equals = argument.find('=');
    if (equals == std::string_view::npos) continue;
    take(argument.substr(0, equals));
    take(argument.substr(equals + 1));
  }
  return wanted.empty();
}

/// Whether its first operand names what it runs.
bool runs_its_operand(const std::string& name) {
  const std::string unversioned = name.substr(0, name.find_first_of("0123456789"));
  return sys::contains({"sh", "bash", "dash", "zsh", "python", "node", "perl", "ruby", "sudo"},
                       unversioned);
}

/// A name by which a rule may know what starts, and the arguments that it gets.
struct Program {
  std::string name;
  Words arguments;
};

std::vector<Program> programs_in(const sys::Strings& paths, const sys::Strings& argv) {
  const Words arguments = Words(argv).subspan(argv.empty() ? 0 : 1);
  std::vector<Program> programs;
  for (const auto& path : paths) programs.push_back({sys::name_of(path), arguments});
  if (!argv.empty()) programs.push_back({sys::name_of(argv.front()), arguments});
  if (std::ranges::none_of(programs, runs_its_operand, &Program::name)) return programs;

  // As in "bash deploy.sh" and "python -m pip". A word with white space is code, as after -c.
  const auto script =
      std::ranges::find_if(arguments, [](const auto& word) { return !word.starts_with('-'); });
  if (script != arguments.end() && script->find_first_of(" \t\n") == std::string::npos)
    programs.push_back({sys::name_of(*script), Words(script + 1, arguments.end())});
  return programs;
}

}  // namespace

std::optional<Match> find_match(const CommandRules& settings, const sys::Strings& paths,
                                const sys::Strings& argv) {
  const std::vector<Program> programs = programs_in(paths, argv);
  for (const bool asks : {false, true}) {
    for (const auto& rule : settings.rules) {
      const Words match = rule.value.match;
      for (const auto& [name, arguments] : programs) {
        if (rule.value.asks == asks && name == match.front() &&
            has_in_order(arguments, match.subspan(1)))
          return Match{&rule, sys::Strings(arguments.begin(), arguments.end())};
      }
    }
  }
  return {};
}

}  // namespace jail::command_rules
