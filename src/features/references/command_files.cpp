#include "features/references/command_files.h"

#include <algorithm>
#include <span>

#include "features/references/code_files.h"
#include "host/program.h"
#include "host/search_path.h"
#include "sys/path.h"

namespace jail::references {
namespace {

constexpr int kMaxShellDepth = 4;
constexpr size_t kMaxLineSize = 128 << 10;  // The kernel passes no longer argument to a shell.

/// True for a word after which the real command follows.
bool is_prefix(const std::string& name) {
  static const sys::Strings names = {"!",     "{",     "if",    "then",  "else",   "elif",
                                     "while", "do",    "until", "exec",  "env",    "command",
                                     "time",  "nohup", "nice",  "xargs", "setsid", "timeout"};
  return sys::contains(names, name);
}

/// These write, print or compare the paths that they are given. A hook that guards a file names it
/// in this way, and that must not bring the file in.
bool reads_no_argument(const std::string& name) {
  static const sys::Strings names = {"[",        "[[",      "test",     "case",     "for",   "echo",
                                     "printf",   "tee",     "touch",    "rm",       "mkdir", "mv",
                                     "basename", "dirname", "realpath", "readlink", "export"};
  return sys::contains(names, name);
}

bool is_shell(const std::string& name) {
  return name == "sh" || name == "bash" || name == "dash" || name == "zsh";
}

/// These run the package in their working directory.
bool runs_package(const std::string& name) {
  static const sys::Strings names = {"uv", "poetry", "npm", "pnpm", "yarn", "bun"};
  return sys::contains(names, name);
}

/// What follows this word may be the folder of a package to run.
bool leads_to_package(const std::string& word) {
  static const sys::Strings words = {"node",     "npx",    "--directory", "--project",
                                     "--prefix", "--from", "--cwd",       "--dir"};
  return sys::contains(words, sys::name_of(word.substr(0, word.find('='))));
}

bool is_package(const std::string& folder) {
  return host::has_entry(folder, "package.json") || host::has_entry(folder, "pyproject.toml");
}

class CommandWalk {
 public:
  CommandWalk(Follower& follower, Context context, const Cause& cause)
      : follower_(follower), context_(std::move(context)), cause_(cause) {}

  void line(std::string_view text, int depth) {
    if (text.size() > kMaxLineSize) return;
    for (const auto& words : commands_in(text, context_.lookup)) command(words, depth);
  }

  void command(std::span<const Word> words, int depth) {
    follower_.count(words.size(), cause_);
    words = without_prefixes(words);
    if (words.empty()) return;
    const std::string name = sys::name_of(words.front().host);
    const std::span<const Word> arguments = words.subspan(1);
    if (name == "cd") {
      if (!arguments.empty()) context_.directory = beneath(context_.directory, arguments.front());
      return;
    }
    if (reads_no_argument(name)) return;
    program(words.front());
    if (runs_package(name) && is_package(context_.directory.host)) package(context_.directory);

    for (size_t at = 0; at < arguments.size(); ++at) {
      const std::string option = at == 0 ? "" : arguments[at - 1].host;
      const bool is_short = option.starts_with('-') && !option.starts_with("--");
      if (is_shell(name) && is_short && option.ends_with('c')) {
        if (depth < kMaxShellDepth) line(arguments[at].host, depth + 1);
      } else if (!name.ends_with("grep") || (is_short && option.ends_with('f'))) {
        const bool is_script = at == 0 && (is_shell(name) || name == "." || name == "source");
        argument(arguments[at], is_script,
                 leads_to_package(words[at].host) || leads_to_package(arguments[at].host));
      }
    }
  }

 private:
  static std::span<const Word> without_prefixes(std::span<const Word> words) {
    bool is_after_prefix = false;
    for (; !words.empty(); words = words.subspan(1)) {
      const std::string& text = words.front().host;
      // An option, a duration or a variable.
      const bool is_its_own = text.find_first_of("-0123456789") == 0 || text.find('=') != text.npos;
      if (!is_prefix(sys::name_of(text)) && !(is_after_prefix && is_its_own)) break;
      is_after_prefix = true;
    }
    return words;
  }

  void program(Word word) {
    if (word.host.find('/') == std::string::npos) {
      word.host = word.inside = host::find_program(follower_.plan().user, word.host, "/");
      if (!word.host.starts_with('/')) return;
    }
    follow_code(follower_, beneath(context_.directory, std::move(word)), cause_);
  }

  void package(const Word& folder) {
    if (follower_.show(folder, cause_, Use::argument))
      follow_code(follower_, beneath(folder, Word::plain(".venv/bin/python")), cause_);
  }

  void argument(Word word, bool is_script, bool may_be_package) {
    if (word.host.starts_with('-')) {
      if (word.host.find('=') == std::string::npos) return;
      word.host.erase(0, word.host.find('=') + 1);
      word.inside.erase(0, word.inside.find('=') + 1);
    }
    if (word.host.empty() || is_written_file(word.host)) return;
    const bool is_bare = word.host.find_first_of("/.") == std::string::npos;
    const Word path = beneath(context_.directory, std::move(word));
    const sys::Resolved file = sys::resolve(path.host);
    if (!path.is_known || !file.exists()) return;
    if (!file.is_directory()) {
      if (is_script || is_code(file)) return follow_code(follower_, path, cause_);
      follower_.show(path, cause_, Use::argument);
    } else if (may_be_package && is_package(file.real)) {
      package(path);
    } else if (!is_bare) {
      // It may be what a hook guards, or all that a server is to serve.
      follower_.show(path, cause_, Use::data_folder);
    }
  }

  Follower& follower_;
  Context context_;
  const Cause& cause_;
};

}  // namespace

std::string working_directory(const plan::PartialPlan& plan) {
  return plan.project ? plan.project->directory : plan.user.home.real;
}

Lookup user_variables(const plan::PartialPlan& plan) {
  return [&plan](const std::string& name) -> std::optional<Word> {
    if (name == "PWD") return Word::plain(working_directory(plan));
    Word value = Word::plain(plan.paths.variable(name));
    if (value.host.empty()) return {};
    const auto moves = [&](const auto& move) {
      return sys::is_within(move.value.host, "$" + name);
    };
    const auto sets = [&](const auto& entry) { return entry.value.name == name; };
    if (name == "HOME" || name == "USER" || std::ranges::any_of(plan.total.env.set, sets))
      return value;
    // The jail has these folders at their default places, and so lacks their variables.
    if (std::ranges::any_of(plan.total.home.relocated, moves)) return Word{value.host, ""};
    value.variables = {name};
    return value;
  };
}

Word beneath(const Word& directory, Word path) {
  if (path.host.starts_with('/')) return path;
  path.host = sys::join_path(directory.host, path.host);
  path.inside = sys::join_path(directory.inside, path.inside);
  path.variables.insert(path.variables.end(), directory.variables.begin(),
                        directory.variables.end());
  path.is_known = path.is_known && directory.is_known;
  return path;
}

void follow_command(Follower& follower, const Words& argv, const Context& context,
                    const Cause& cause) {
  CommandWalk(follower, context, cause).command(argv, 0);
}

void follow_shell_line(Follower& follower, std::string_view line, const Context& context,
                       const Cause& cause) {
  CommandWalk(follower, context, cause).line(line, 0);
}

CommandFiles files_for_command(const plan::PartialPlan& plan, const sys::Strings& argv,
                               const std::string& directory, const std::string& kind,
                               const policy::Origin& origin) {
  plan::Contribution out;
  Follower follower(plan, out, /*is_session=*/false);
  Words words;
  for (const auto& word : argv) words.push_back(Word::plain(word));
  follow_command(follower, words, {Word::plain(directory), user_variables(plan)}, {kind, origin});
  return {std::move(out.grants), std::move(out.set_up), follower.writable()};
}

}  // namespace jail::references
