#include "host/python_sites.h"

#include <fcntl.h>

#include "sys/executable.h"
#include "sys/faults.h"
#include "sys/files.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::host {
namespace {

/// Python skips a file that it cannot read.
std::optional<std::string> read_as_python(const std::string& path) {
  return sys::read_file_at(AT_FDCWD, sys::resolve(path).real);
}

/// True if the "#!" line has -s or -I, as those of Fedora's packages do.
bool ignores_user_site(const std::string& program) {
  const std::string options = sys::files_loaded_by(sys::resolve(program).real).argument;
  return options.starts_with('-') && options.find_first_not_of("-sIEPBbOu") == std::string::npos &&
         options.find_first_of("sI") != std::string::npos;
}

/// By the path that starts it, since that decides its virtual environment. "" if it is not Python.
std::string python_behind(const std::string& program, const sys::Environment& environment) {
  const auto is_python = [](auto& path) { return sys::name_of(path).starts_with("python"); };
  const sys::LoadedFiles loaded = sys::files_loaded_by(sys::resolve(program).real);
  if (!loaded.is_script) return is_python(program) ? program : "";
  if (is_python(loaded.interpreter)) return loaded.interpreter;
  if (sys::name_of(loaded.interpreter) != "env") return "";
  const std::string name = sys::program_of_env(sys::split_env_argument(loaded.argument));
  for (const auto& folder : sys::split(sys::value_of(environment, "PATH"), ':')) {
    std::string candidate = sys::join_path(folder, name);
    if (is_python(name) && sys::can_access(candidate, X_OK)) return candidate;
  }
  return "";
}

/// The folders that hold lib/pythonX.Y/site-packages.
sys::Strings python_prefixes(const std::string& python, const User& user, bool has_user_site) {
  const std::string own = sys::parent_of(sys::parent_of(python));
  const auto settings = read_as_python(sys::join_path(own, "pyvenv.cfg"));
  if (settings && settings->find("include-system-site-packages = true") == std::string::npos)
    return {own};
  const std::string base = sys::parent_of(sys::parent_of(sys::resolve(python).real));
  sys::Strings prefixes = {base, sys::join_path(base, "local")};
  if (has_user_site) prefixes.push_back(user.home.real + "/.local");
  if (settings) prefixes.push_back(own);
  return prefixes;
}

void add_paths_of_site(const std::string& site, sys::Strings& paths) {
  for (const auto& entry : sys::list_directory(AT_FDCWD, sys::resolve(site).real)) {
    const std::string& name = entry.name;
    const bool is_finder = name.ends_with(".py") &&
                           (name.starts_with("__editable__") || name.starts_with("_editable_"));
    if (!is_finder && !name.ends_with(".pth")) continue;
    const std::string text = read_as_python(sys::join_path(site, name)).value_or("");
    for (const auto& line : sys::split(text, '\n')) {
      if (is_finder || line.starts_with("import")) {
        for (auto& quoted : sys::split(line, '\'')) {
          if (quoted.starts_with('/')) paths.push_back(std::move(quoted));
        }
      } else if (!line.starts_with('#') && !sys::trim(line).empty()) {
        paths.push_back(sys::join_path(site, sys::trim(line)));
      }
    }
  }
}

}  // namespace

sys::Strings added_python_paths(const std::string& program, const User& user,
                                const sys::Environment& environment) {
  sys::Strings paths;
  const std::string python = python_behind(program, environment);
  if (!python.starts_with('/')) return paths;
  const std::string version = sys::name_of(sys::resolve(python).real);
  for (const auto& prefix : python_prefixes(python, user, !ignores_user_site(program))) {
    const std::string lib = sys::resolve(sys::join_path(prefix, "lib")).real;
    for (const auto& entry : sys::list_directory(AT_FDCWD, lib)) {
      // Debian has a lib/python3 for every version, and a copied interpreter may not name its own.
      if (entry.name != "python3" && !entry.name.starts_with(version)) continue;
      for (const char* site : {"/site-packages", "/dist-packages"})
        add_paths_of_site(sys::join_path(lib, entry.name) + site, paths);
    }
  }
  return paths;
}

}  // namespace jail::host
