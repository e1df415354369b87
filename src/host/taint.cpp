#include "host/taint.h"

#include <fcntl.h>

#include <algorithm>
#include <cctype>
#include <climits>

#include "host/python_sites.h"
#include "host/state.h"
#include "host/state_index.h"
#include "host/walk.h"
#include "sys/executable.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::host {
namespace {

/// The kernel follows five interpreters, and env(1) starts the count anew.
constexpr int kMaxInterpreterDepth = 16;
/// What can stand on either side of a path in a list, an option or a line for a shell.
constexpr std::string_view kPathDelimiters = " \t\n:;,=\"'`()<>|&@";

/// Replaces each $NAME and ${NAME} that is set, as a shell or `env -S` would.
std::string with_variables(std::string_view text, const sys::Environment& environment) {
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const size_t brace = text.substr(at).starts_with("${") ? 1 : 0;
    const size_t begin = at + 1 + brace;
    size_t end = begin;
    while (text[at] == '$' && end < text.size() && is_in_name(text[end])) ++end;
    const auto variable = environment.find(text.substr(begin, end - begin));
    if (end == begin || variable == environment.end()) {
      result += text[at++];
    } else {
      result += variable->second;
      at = end + brace;
    }
  }
  return result;
}

}  // namespace

bool is_executable_file(const sys::Resolved& path) {
  return path.kind == sys::Resolved::Kind::file && sys::can_access(path.real, X_OK);
}

TaintSearch::TaintSearch(const HostPaths& paths)
    : paths_(paths), state_(sys::resolve(paths.user().state).real) {}

std::string TaintSearch::known_project_around(const std::string& real_path) const {
  for (std::string folder = real_path; folder.size() > 1; folder = sys::parent_of(folder)) {
    auto known = has_state_.find(folder);
    if (known == has_state_.end())
      known = has_state_.emplace(folder, find_state_entry(state_, folder).exists).first;
    if (!known->second) continue;
    // `cd /usr; jail ls` leaves state too, although that command could write nothing.
    const auto info = sys::stat_at(AT_FDCWD, folder);
    if (!info || info->st_uid == paths_.user().account.ids.uid || sys::can_access(folder, W_OK))
      return folder;
  }
  return "";
}

void TaintSearch::count_earlier_grants() {
  for (auto& entry : sys::list_directory(AT_FDCWD, write_grants_folder(paths_.user())))
    earlier_grants_.push_back(std::move(entry.name));
}

std::string TaintSearch::earlier_grant_around(const std::string& real_path) const {
  if (earlier_grants_.empty()) return "";
  for (std::string folder = real_path; folder.size() > 1; folder = sys::parent_of(folder)) {
    const std::string name = project_state_name(folder);
    if (!std::ranges::binary_search(earlier_grants_, name)) continue;
    std::string record = sys::join_path(write_grants_folder(paths_.user()), name);
    const auto granted = sys::stat_at(AT_FDCWD, record);
    const auto file = sys::stat_at(AT_FDCWD, real_path);
    // No command can set a ctime.
    if (granted && file && nanoseconds(file->st_ctim) >= nanoseconds(granted->st_mtim))
      return record;
  }
  return "";
}

std::string TaintSearch::way_to_clear(const std::string& real_path) const {
  if (paths_.is_writable(real_path)) return "";
  const User& user = paths_.user();
  if (const std::string project = known_project_around(real_path); !project.empty()) {
    return sys::format(
        "jail has run in {}; keep that file elsewhere, or review the project and drop "
        "its homes, drafts and undo records: rm -r {}",
        user.show(project), sys::shell_quote(project_state(user, project)));
  }
  const std::string record = earlier_grant_around(real_path);
  if (record.empty()) return "";
  return "it has changed since an earlier run was allowed to write there; check it, and then: rm " +
         sys::shell_quote(record);
}

std::string TaintSearch::in_path(const std::string& path) const {
  const std::string absolute = sys::join_path("/", path);
  // A folder that ".." leaves again could be replaced with a link.
  if (const size_t up = (absolute + "/").rfind("/../"); up != std::string::npos && up > 0) {
    if (std::string found = in_path(absolute.substr(0, up)); !found.empty()) return found;
  }
  return in_resolved(sys::resolve(absolute));
}

std::string TaintSearch::in_resolved(const sys::Resolved& resolved) const {
  const auto is_writable = [&](const std::string& real_path) {
    return paths_.is_writable(real_path) || !known_project_around(real_path).empty() ||
           !earlier_grant_around(real_path).empty();
  };
  for (const sys::Link& link : resolved.links) {
    if (is_writable(link.path)) return link.path;
  }
  return is_writable(resolved.real) ? resolved.real : "";
}

std::string TaintSearch::in_text(std::string_view text, const sys::Environment& environment) {
  std::string line = with_variables(text, environment);
  for (size_t at = 0; (at = line.find("\\ ", at)) != std::string::npos;) line.erase(at, 1);
  if (std::string found = in_line(line, environment); !found.empty()) return found;
  // A shell joins quoted pieces into one word, as in "$HOME"/bin/tool.
  const size_t quotes = std::erase_if(line, [](char c) { return c == '"' || c == '\''; });
  return quotes == 0 ? "" : in_line(line, environment);
}

std::string TaintSearch::in_line(const std::string& line, const sys::Environment& environment) {
  const auto end_from = [&](size_t at) {
    return std::min(line.find_first_of(kPathDelimiters, at), line.size());
  };
  for (size_t word = 0; word < line.size(); word = end_from(word) + 1) {
    const size_t slash = std::string_view(line).substr(0, end_from(word)).find('/', word);
    const bool is_url = word > 0 && line.compare(word - 1, 3, "://") == 0 && line[word + 2] != '/';
    if (slash == std::string::npos || is_url) continue;
    const size_t begin = line[word] == '-' ? slash : word;  // As in "-I/usr/include".
    // A delimiter can be part of a name too, so the path is tried with each possible end.
    for (size_t end = end_from(begin); end - begin < PATH_MAX; end = end_from(end + 1)) {
      const std::string path = paths_.user().expand(line.substr(begin, end - begin), "/");
      const sys::Resolved resolved = sys::resolve(path);
      // Most words such as "team/token" are no paths.
      if (line[begin] == '/' || line[begin] == '~' || resolved.exists()) {
        if (std::string found = in_program(path, environment); !found.empty()) return found;
      }
      if (end == line.size() || !sys::resolve(sys::parent_of(resolved.real)).is_directory()) break;
    }
  }
  return "";
}

std::string TaintSearch::in_program(const std::string& path, const sys::Environment& environment) {
  if (std::string found = in_path(path); !found.empty()) return found;
  const sys::Resolved file = sys::resolve(sys::join_path("/", path));
  if (!is_executable_file(file)) return "";
  if (depth_ == kMaxInterpreterDepth) return file.real;
  ++depth_;
  std::string found = in_loaded_files(file.real, environment);
  --depth_;
  return found;
}

std::string TaintSearch::in_loaded_files(const std::string& real_path,
                                         const sys::Environment& environment) {
  const sys::LoadedFiles loaded = sys::files_loaded_by(real_path);
  for (const auto& library : loaded.libraries) {
    if (std::string found = in_path(library); !found.empty()) return found;
  }
  // A library in a safe folder may be a link into the project.
  sys::Strings folders = sys::split(sys::value_of(environment, "LD_LIBRARY_PATH"), ':');
  folders.insert(folders.end(), loaded.libraries.begin(), loaded.libraries.end());
  for (const auto& folder : folders) {
    for (const auto& name : loaded.needed) {
      if (std::string found = in_path(sys::join_path(folder, name)); !found.empty()) return found;
    }
  }
  if (loaded.interpreter.empty()) return "";
  return in_command(loaded.interpreter, {loaded.argument}, environment);
}

std::string TaintSearch::in_command(const std::string& program, const sys::Strings& arguments,
                                    const sys::Environment& environment) {
  if (std::string found = in_program(program, environment); !found.empty()) return found;
  // Only for the command itself, as it would take too long for each script on PATH.
  if (depth_ == 0) {
    for (const auto& path : added_python_paths(program, paths_.user(), environment)) {
      if (std::string found = in_path(path); !found.empty()) return found;
    }
  }
  for (const auto& argument : arguments) {
    if (std::string found = in_text(argument, environment); !found.empty()) return found;
  }
  if (sys::name_of(program) != "env") return "";
  return in_env_command(
      sys::split_env_argument(with_variables(sys::join(arguments, " "), environment)), environment);
}

std::string TaintSearch::in_env_command(const sys::Strings& arguments,
                                        sys::Environment environment) {
  for (const auto& word : arguments) {
    if (std::string found = in_text(word, environment); !found.empty()) return found;
    if (word.starts_with("PATH=")) environment["PATH"] = word.substr(word.find('=') + 1);
  }
  const std::string name = sys::program_of_env(arguments);
  if (name.empty()) return "";
  for (const auto& folder : sys::split(sys::value_of(environment, "PATH"), ':')) {
    const std::string candidate = sys::join_path(sys::join_path("/", folder), name);
    // A link into a writable place counts even if it leads to nothing yet.
    std::string found = in_program(candidate, environment);
    if (!found.empty() || is_executable_file(sys::resolve(candidate))) return found;
  }
  return "";
}

}  // namespace jail::host
