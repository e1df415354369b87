#include "features/references/code_files.h"

#include <fcntl.h>

#include <algorithm>

#include "features/references/command_files.h"
#include "features/references/mentions.h"
#include "features/toolchains/global_tools.h"
#include "host/program.h"
#include "host/search_path.h"
#include "sys/executable.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::references {
namespace {

/// A larger script is a bundle, which holds all that it needs.
constexpr off_t kMaxScriptSize = 256 << 10;
constexpr int kMaxLoadDepth = 16;

std::string ending_of(const std::string& path) {
  const std::string name = sys::name_of(path);
  const size_t dot = name.rfind('.');
  return dot == std::string::npos || dot == 0 ? "" : name.substr(dot);
}

bool is_javascript(const std::string& path) {
  static const sys::Strings endings = {".js", ".mjs", ".cjs", ".ts", ".mts"};
  return sys::contains(endings, ending_of(path));
}

bool has_script_ending(const std::string& path) {
  static const sys::Strings endings = {".sh", ".bash", ".zsh", ".fish", ".py", ".rb",
                                       ".pl", ".pm",   ".lua", ".php",  ".jq", ".awk"};
  return is_javascript(path) || sys::contains(endings, ending_of(path));
}

class CodeWalk {
 public:
  explicit CodeWalk(Follower& follower) : follower_(follower), plan_(follower.plan()) {}

  void code(const Word& path, const Cause& cause, Use use, int depth) {
    const std::string state = {cause.restricts ? 'r' : '-', cause.doubt ? 'd' : '-'};
    // Most scripts share their interpreter and their libraries.
    if (path.is_known && path.variables.empty() && path.inside == path.host &&
        depth <= kMaxLoadDepth &&
        !follower_.is_new((use == Use::code ? "needed " : "guessed ") + state + path.host))
      return;
    const auto file = follower_.show(path, cause, use);
    if (!file || file->is_directory() || depth > kMaxLoadDepth) return;
    if (!follower_.is_new("code " + state + path.host)) return;
    if (sys::name_of(path.host).starts_with("python") && !has_script_ending(path.host) &&
        !host::has_entry(sys::parent_of(path.host), "../pyvenv.cfg"))
      note_python(cause);
    // The system's programs have all that they need.
    const auto is_system = [](const std::string& one) {
      return sys::is_within(one, "/usr") || sys::is_within(one, "/bin");
    };
    if (is_system(file->real) && is_system(path.host)) return;

    const Cause inner = follower_.named_in(*file, cause);
    const sys::LoadedFiles loaded = sys::files_loaded_by(file->real);
    const bool is_script =
        loaded.is_script || has_script_ending(file->real) || !host::is_executable_file(*file);
    const bool is_packaged = file->real.find("/node_modules/") != std::string::npos;
    if (!is_script || is_packaged || is_javascript(file->real)) installation(*file, inner);
    if (loaded.is_script) interpreter(loaded, inner, depth);
    if (is_script && !is_packaged) mentioned(path, *file, inner, depth);
  }

 private:
  void note_python(const Cause& cause) {
    if (cause.restricts)
      follower_.contribution().findings.edit<toolchains::PythonHook>().origin = cause.origin;
  }

  void installation(const sys::Resolved& file, const Cause& cause) {
    for (const auto& part : host::installation_of(file, plan_.paths, host::Effort::quick)) {
      const std::string named = part.links.empty() ? part.real : part.links.back().path;
      const Word folder = Word::plain(sys::resolve(named).real == part.real ? named : part.real);
      // The manifest says which dependencies there are.
      const sys::Resolved manifest = sys::resolve(part.real + "/package.json");
      const bool is_own = manifest.exists() && part.real.find("/node_modules/") == part.real.npos;
      if (!follower_.show(folder, cause, is_own ? Use::guess : Use::installation) && is_own)
        follower_.show(Word::plain(manifest.real), cause, Use::guess);
    }
  }

  void interpreter(const sys::LoadedFiles& loaded, const Cause& cause, int depth) {
    std::string program = loaded.interpreter;
    if (sys::name_of(program) == "env") {
      program = host::find_program(
          plan_.user, sys::program_of_env(sys::split_env_argument(loaded.argument)), "/");
    }
    code(Word::plain(program), cause, Use::code, depth + 1);
  }

  void mentioned(const Word& path, const sys::Resolved& file, const Cause& cause, int depth) {
    const auto info = sys::stat_at(AT_FDCWD, file.real);
    if (!info || info->st_size > kMaxScriptSize) return;
    std::set<std::string> names =
        names_in_script(sys::read_file_at(AT_FDCWD, file.real).value_or(""));
    if (names.contains("python") || names.contains("python3")) note_python(cause);
    names.erase(sys::name_of(file.real));
    names.erase(sys::name_of(file.real.substr(0, file.real.size() - ending_of(file.real).size())));
    for (const auto& name : names) {
      if (!name.starts_with("~/") && !name.starts_with('/')) continue;
      // A hook that guards files lists their paths, so only code is taken from elsewhere.
      const std::string other = plan_.user.expand(name, "/");
      if (is_code(sys::resolve(other))) code(Word::plain(other), cause, Use::guess, depth + 1);
    }
    // A shell looks beside the link to a script, and Python and Node beside the script itself.
    const Word folder{sys::parent_of(path.host), sys::parent_of(path.inside)};
    const bool is_python = names.contains("import") && !is_javascript(file.real);
    beside(folder, names, is_python, cause, depth);
    const std::string real_folder = sys::parent_of(file.real);
    if (sys::resolve(folder.host).real != real_folder)
      beside(Word::plain(real_folder), names, is_python, cause, depth);
  }

  void beside(const Word& folder, const std::set<std::string>& names, bool is_python,
              const Cause& cause, int depth) {
    const std::string real = sys::resolve(folder.host).real;
    std::set<std::string> entries = {".."};
    for (const auto& entry : sys::list_directory(AT_FDCWD, real)) entries.insert(entry.name);
    const bool is_shared = host::is_shared(real, plan_.paths);

    for (const auto& written : names) {
      const bool is_path = written.starts_with("./") || written.starts_with("../");
      const std::string name = written.starts_with("./") ? written.substr(2) : written;
      if (name.empty() || name.starts_with('/')) continue;
      const auto add = [&](const std::string& candidate, bool may_be_data) {
        if (entries.contains(candidate.substr(0, candidate.find('/'))))
          neighbour(beneath(folder, Word::plain(candidate)), may_be_data, cause, depth);
      };
      if (is_path || !ending_of(name).empty())
        add(name, !is_shared && name.find("..") == std::string::npos);
      if (is_path) {
        for (const char* ending : {".js", ".ts", ".rb"}) add(name + ending, false);
      }
      if (!is_path && is_python) python_module(folder, entries, name, cause, depth);
    }
  }

  /// `entries` are those of `folder`, and `name` has dots between its parts.
  void python_module(const Word& folder, const std::set<std::string>& entries, std::string name,
                     const Cause& cause, int depth) {
    const std::string top = name.substr(0, name.find('.'));
    if (top.empty() || (!entries.contains(top) && !entries.contains(top + ".py"))) return;
    const sys::Resolved real = sys::resolve(folder.host);
    std::ranges::replace(name, '.', '/');
    // A package needs no __init__.py.
    const std::string found = entries.contains(top + ".py")                      ? top + ".py"
                              : host::has_entry(real.real, top + "/__init__.py") ? top
                                                                                 : name + ".py";
    if (!host::has_entry(real.real, found)) return;
    if (!plan_.backend->can().mounts && follower_.real_path_inside(folder, real).empty()) {
      return follower_.leave_out(plan_.user.show(sys::join_path(real.real, found)), cause,
                                 "Python has to list its folder, which this level of isolation "
                                 "can only show whole",
                                 follower_.command_with("--read", real.real));
    }
    neighbour(beneath(folder, Word::plain(found)), true, cause, depth);
  }

  void neighbour(const Word& path, bool may_be_data, const Cause& cause, int depth) {
    const sys::Resolved file = sys::resolve(path.host);
    if (is_code(file)) return code(path, cause, Use::guess, depth + 1);
    if (!may_be_data || is_written_file(path.host)) return;
    if (file.is_directory()) {
      const auto is_script = [](const sys::Entry& entry) { return has_script_ending(entry.name); };
      const std::string name = sys::name_of(sys::normalize(path.host));
      if (path.host.ends_with("/.") ||
          (!name.ends_with(".d") &&
           std::ranges::none_of(sys::list_directory(AT_FDCWD, file.real), is_script)))
        return;
    }
    follower_.show(path, cause, Use::guess);
  }

  Follower& follower_;
  const plan::PartialPlan& plan_;
};

}  // namespace

bool is_code(const sys::Resolved& file) {
  if (file.kind != sys::Resolved::Kind::file) return false;
  // On some filesystems, such as a Windows drive, every file is executable.
  return has_script_ending(file.real) ||
         (host::is_executable_file(file) &&
          (ending_of(file.real).empty() || !sys::files_loaded_by(file.real).interpreter.empty()));
}

bool is_written_file(const std::string& name) {
  static const sys::Strings endings = {".log", ".jsonl", ".db", ".sqlite", ".lock", ".pid"};
  return sys::contains(endings, ending_of(name));
}

void follow_code(Follower& follower, const Word& path, const Cause& cause) {
  CodeWalk(follower).code(path, cause, Use::code, 0);
}

}  // namespace jail::references
