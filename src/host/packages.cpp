#include "host/packages.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "host/search_path.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::host {
namespace {

using Found = std::vector<sys::Resolved>;

std::string node_package_of(const std::string& program, const HostPaths& paths) {
  constexpr std::string_view kModules = "/node_modules/";
  if (const size_t at = program.rfind(kModules); at != std::string::npos) {
    const size_t name = at + kModules.size();
    const size_t last = program[name] == '@' ? program.find('/', name) + 1 : name;
    return program.substr(0, program.find('/', last));
  }
  // A checkout that `npm link` put on PATH keeps its programs at the top or one folder down.
  for (const auto& folder : {sys::parent_of(program), sys::parent_of(sys::parent_of(program))}) {
    if (!is_shared(folder, paths) && has_entry(folder, "package.json")) return folder;
  }
  return "";
}

/// A bundled dependency was packed into the package with all that it needs, so those need no
/// search. npm itself has over a hundred.
bool is_bundled(const std::string& name, const nlohmann::json& manifest,
                const std::string& package) {
  const auto bundled = manifest.find("bundleDependencies");
  return bundled != manifest.end() && bundled->is_array() &&
         std::find(bundled->begin(), bundled->end(), nlohmann::json(name)) != bundled->end() &&
         has_entry(package + "/node_modules", name);
}

sys::Strings dependencies_of(const std::string& package) {
  const auto text = sys::read_file_at(AT_FDCWD, package + "/package.json").value_or("");
  const auto manifest = nlohmann::json::parse(text, nullptr, false);
  sys::Strings names;
  for (const char* key : {"dependencies", "optionalDependencies", "peerDependencies"}) {
    if (!manifest.is_object() || !manifest.contains(key) || !manifest[key].is_object()) continue;
    for (const auto& entry : manifest[key].items()) {
      const sys::Strings parts = sys::split(entry.key(), '/');
      const bool plain =
          !entry.key().starts_with('/') && parts.size() == (entry.key().starts_with('@') ? 2U : 1U);
      if (plain && !parts.back().starts_with('.') && !is_bundled(entry.key(), manifest, package))
        names.push_back(entry.key());
    }
  }
  return names;
}

/// Adds a package and the dependencies that Node would resolve for it, which npm often puts beside
/// it.
void add_node_package(const sys::Resolved& package, std::set<std::string>& seen, Found& found) {
  found.push_back(package);
  if (!seen.insert(package.real).second) return;
  for (const auto& name : dependencies_of(package.real)) {
    for (auto folder = package.real; folder != "/"; folder = sys::parent_of(folder)) {
      const std::string candidate = folder + "/node_modules/" + name;
      if (!has_entry(candidate, "package.json")) continue;
      add_node_package(sys::resolve(candidate), seen, found);
      break;
    }
  }
}

/// Compares the names without their versions. python3.12 keeps its files in lib/python3.12 and ruby
/// in lib/ruby, but lib/node_modules does not belong to node.
bool is_named_after(const std::string& entry, const std::string& program) {
  constexpr std::string_view kVersion = "0123456789.-";
  const auto stem = [&](const std::string& name) {
    return name.substr(0, name.find_first_of(kVersion));
  };
  return stem(entry) == stem(program);
}

void add_prefix(const std::string& prefix, const std::string& program, Found& found) {
  for (const char* name : {"lib", "lib64", "libexec", "share"}) {
    const sys::Resolved folder = sys::resolve(sys::join_path(prefix, name));
    if (!sys::is_within(folder.real, prefix)) continue;
    const auto entries = sys::list_directory(AT_FDCWD, folder.real);
    const auto is_library = [](const sys::Entry& e) {
      return e.name.find(".so") != std::string::npos;
    };
    if (std::any_of(entries.begin(), entries.end(), is_library)) {
      found.push_back(folder);
      continue;
    }
    for (const auto& entry : entries) {
      if (!is_named_after(entry.name, program)) continue;
      auto part = sys::resolve(sys::join_path(sys::join_path(prefix, name), entry.name));
      if (sys::is_within(part.real, prefix)) found.push_back(std::move(part));
    }
  }
}

}  // namespace

std::vector<sys::Resolved> installation_of(const sys::Resolved& program, const HostPaths& paths,
                                           Effort effort) {
  Found found;
  // A virtual environment's Python is a symlink that leads out of it, so check the location of each
  // symlink too.
  sys::Strings steps = {program.real};
  for (const auto& link : program.links) steps.push_back(link.path);
  for (const auto& step : steps) {
    const std::string prefix = sys::parent_of(sys::parent_of(step));
    if (!is_shared(prefix, paths) && has_entry(prefix, "pyvenv.cfg"))
      found.push_back(sys::resolve(prefix));
  }

  const std::string folder = sys::parent_of(program.real);
  if (const std::string package = node_package_of(program.real, paths); !package.empty()) {
    std::set<std::string> seen;
    if (effort == Effort::quick && package.find("/lib/node_modules/") != std::string::npos) {
      seen.insert(package);
    }
    add_node_package(sys::resolve(package), seen, found);
  } else if (sys::name_of(folder) == "bin" && !is_shared(sys::parent_of(folder), paths)) {
    add_prefix(sys::parent_of(folder), sys::name_of(program.real), found);
  }
  return found;
}

}  // namespace jail::host
