#include "features/system_layer/host_files.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "features/agent_settings/settings.h"
#include "features/references/follower.h"
#include "features/system_layer/settings.h"
#include "host/program.h"
#include "host/search_path.h"
#include "plan/system.h"
#include "sandbox/in_root.h"
#include "sys/executable.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::system_layer {
namespace {

constexpr const char* kLoaderCache = "/etc/ld.so.cache";

std::map<std::string, sys::Strings> libraries_in(const std::string& cache_file) {
  return libraries_in_cache(sys::read_file_at(AT_FDCWD, cache_file).value_or(""));
}

class HostFiles {
 public:
  HostFiles(const plan::Plan& plan, const Layout& layout) : plan_(plan), layout_(layout) {}

  plan::Additions choose() {
    const bool is_agent = !plan_.policy.agent.empty();
    plan::System& system = out_.findings.edit<plan::System>() = plan_.found<plan::System>();
    withdraw_system_grants(is_agent);
    keep_settings();
    if (is_agent) keep_agent();
    const std::string& program = plan_.facts.program;
    system.has_the_command = !is_agent && plan_.request.argv[0].find('/') == std::string::npos &&
                             program.starts_with('/') && is_replaced(sys::resolve(program).real);
    return std::move(out_);
  }

 private:
  /// True if the jail gets `path` from the layer, and not from your machine.
  bool is_replaced(const std::string& path) const {
    const Part* part = layout_.part_of(path);
    const auto is_beneath = [&](const sys::Link& link) { return sys::is_within(path, link.path); };
    return part != nullptr ? part->path != "/var" : std::ranges::any_of(layout_.links, is_beneath);
  }

  void withdraw_system_grants(bool is_agent) {
    std::set<std::string> asked_for;
    for (const auto& path : plan_.total.filesystem.read)
      asked_for.insert(plan_.paths.resolve(path.value).real);
    for (const host::Grant& grant : plan_.facts.grants) {
      const std::string& path = grant.path.real;
      // To withdraw the grant would withdraw a filtered copy at its path too.
      const bool is_filtered = std::ranges::any_of(
          plan_.total.files, [&](const auto& file) { return file.value.path == path; });
      if (!grant.shown_at.empty() || !is_replaced(path) || is_filtered) continue;
      const Part* part = layout_.part_of(path);
      const bool is_wanted =
          asked_for.contains(path) || (is_agent && grant.origin.source == "the command");
      const bool is_whole = part == nullptr || part->path == path;
      if (grant.access != host::Access::read || (is_wanted && !is_whole))
        out_.grants.push_back(grant);
      out_.withdrawn.push_back(path);
    }
  }

  /// Shows the host's `source` at `target`, or at its own path.
  void keep(const sys::Resolved& source, const char* why, const std::string& target = "") {
    const std::string& path = target.empty() ? source.real : target;
    const bool is_hidden = plan_.hide.reason(source.real, source.is_directory()) != nullptr;
    if (!source.exists() || is_hidden) return;
    if (is_replaced(path)) out_.grants.push_back({source, host::Access::read, {why}, target});
    // A symlink on the way to the file may lie in the layer too.
    for (const sys::Link& link : target.empty() ? source.links : std::vector<sys::Link>()) {
      if (is_replaced(link.path)) out_.findings.edit<plan::System>().links.push_back(link);
    }
  }

  void keep_settings() {
    const std::string shared = shared_folder(plan_.user);
    const auto keep_or_empty = [&](const std::string& path, bool is_folder, const char* why) {
      using enum sys::Resolved::Kind;
      const sys::Resolved real = sys::resolve(path);
      if (real.exists() && (is_folder || layout_.is_on_host())) return keep(real, why);
      keep({shared + "/" + (is_folder ? kEmptyFolder : kEmptyFile), is_folder ? directory : file},
           why, path);
    };
    keep_or_empty("/etc/ld.so.preload", false, "root cannot change it");
    keep_or_empty(host::kSystemConfig, true, "jail's configuration");
    for (const auto& [written, origin] : plan_.settings<agent_settings::AgentSettings>().files) {
      if (!written.starts_with('/')) continue;
      const bool is_file = sys::name_of(written).find('.') != std::string::npos;
      keep_or_empty(written, !is_file, "managed settings");
    }
  }

  void keep_agent() {
    host_libraries_ = libraries_in(kLoaderCache);
    if (!layout_.is_on_host()) root_libraries_ = libraries_in(layout_.beneath(kLoaderCache));
    keep_program(plan_.facts.program, true);
    if (!plan_.facts.program.starts_with('/')) keep_on_path(plan_.facts.program, false);
    keep_program("/bin/sh", false);  // It runs the hooks.
    // It can name modules for OpenSSL to load.
    keep_program("/etc/ssl/openssl.cnf", false);
    const auto& followed = plan_.found<references::FollowedPaths>();
    for (const auto& path : followed.code) {
      const std::string name = sys::name_of(path);
      host::find_program(plan_.user, name, "/") == path ? keep_on_path(name, false)
                                                        : keep_program(path, false);
    }
    for (const auto& path : followed.data) {
      if (in_prepared_system(path).empty()) keep(sys::resolve(path), "the agent's settings");
    }
    check_loader_cache();
  }

  /// The file at `path` in a prepared system, which its own programs need rather than the host's.
  std::string in_prepared_system(const std::string& path) const {
    if (layout_.is_on_host()) return {};
    const sys::Fd root = sys::try_open(AT_FDCWD, layout_.base, O_PATH);
    const sys::Fd file = sandbox::open_in(root.get(), path, RESOLVE_NO_MAGICLINKS);
    return file ? sys::read_link(AT_FDCWD, sys::proc_path(file.get())) : "";
  }

  /// Keeps a program or a library, and all that the kernel and the loader load for it.
  void keep_program(const std::string& path, bool is_hosts) {
    if (!path.starts_with('/') || !visited_.insert(path).second) return;
    const std::string own = is_hosts ? "" : in_prepared_system(path);
    const sys::Resolved file = sys::resolve(own.empty() ? path : own);
    if (!file.exists() || is_commands(file)) return;
    if (own.empty()) {
      keep(file, "the agent");
      // An interpreter may have its modules there, as python3.11 does.
      const std::string modules = "/usr/lib/" + sys::name_of(file.real);
      if (!layout_.is_on_host() && in_prepared_system(modules).empty())
        keep(sys::resolve(modules), "the agent");
    } else if (plan_.settings<SystemSettings>().installs()) {
      const std::string folder = in_prepared_system(sys::parent_of(path));
      keep(file, "the agent", folder.substr(layout_.base.size()) + "/" + sys::name_of(path));
    }

    const sys::LoadedFiles loaded = sys::files_loaded_by(file.real);
    const bool is_env = loaded.is_script && sys::name_of(loaded.interpreter) == "env";
    const std::string interpreter =
        is_env ? sys::program_of_env(sys::split_env_argument(loaded.argument)) : loaded.interpreter;
    // A prepared system keeps its own shells.
    const bool needs_hosts = is_hosts && loaded.is_script && !interpreter.ends_with("sh");
    keep_program(loaded.interpreter, needs_hosts && !is_env);
    if (is_env) keep_on_path(interpreter, needs_hosts);
    for (const auto& name : loaded.needed) {
      needed_.insert(name);
      for (const auto& folder : loaded.libraries) keep_program(folder + "/" + name, false);
      const auto& cache = root_libraries_.contains(name) ? root_libraries_ : host_libraries_;
      if (const auto found = cache.find(name); found != cache.end()) {
        for (const auto& library : found->second) keep_program(library, false);
      }
    }
  }

  /// Keeps the program that PATH leads to, also where the layer has one earlier on PATH.
  void keep_on_path(const std::string& name, bool is_hosts) {
    const std::string on_host = host::find_program(plan_.user, name, "/");
    sys::Strings shadows;
    for (const auto& entry : host::path_entries(plan_.user)) {
      const std::string path = sys::join_path(sys::resolve(entry).real, name);
      const std::string own = in_prepared_system(path);
      if (sys::join_path(entry, name) != on_host && (is_hosts || own.empty())) {
        if (!own.empty() || is_in_layer(path)) shadows.push_back(path);
        continue;
      }
      keep_program(path, is_hosts);
      const sys::Resolved real = sys::resolve(is_hosts || own.empty() ? path : own);
      for (const auto& shadow : is_commands(real) ? sys::Strings() : shadows)
        keep(real, "the agent", shadow);
      return;
    }
    if (name == plan_.policy.agent && !shadows.empty()) {
      throw sys::Error(sys::format("{} is only on the system layer, where a command put it", name),
                       "install it on your machine");
    }
  }

  /// An unpacked archive lies in jail's state, which otherwise counts as writable.
  bool is_commands(const sys::Resolved& file) const {
    return plan_.paths.is_tainted(file) &&
           (layout_.archive.empty() || !sys::is_within(file.real, layout_.base));
  }

  bool is_in_layer(const std::string& path) const {
    return layout_.part_of(path) != nullptr &&
           (sys::stat_at(AT_FDCWD, layout_.above(path)) || errno != ENOENT);
  }

  /// The layer's cache is of use for new libraries, but must not send the agent to others.
  void check_loader_cache() {
    if (!is_in_layer(kLoaderCache)) return;
    auto now = libraries_in(layout_.above(kLoaderCache));
    const auto is_unchanged = [&](const std::string& name) {
      const auto is_kept = [&](const std::string& path) { return visited_.contains(path); };
      const auto& before = layout_.is_on_host() ? host_libraries_ : root_libraries_;
      return now[name].empty() ? !before.contains(name) : std::ranges::all_of(now[name], is_kept);
    };
    if (!std::ranges::all_of(needed_, is_unchanged))
      keep(sys::resolve(layout_.beneath(kLoaderCache)), "the agent", kLoaderCache);
  }

  const plan::Plan& plan_;
  const Layout& layout_;
  plan::Additions out_;
  std::set<std::string> visited_;
  std::set<std::string> needed_;
  std::map<std::string, sys::Strings> host_libraries_;
  std::map<std::string, sys::Strings> root_libraries_;
};

}  // namespace

plan::Additions keep_host_files(const plan::Plan& plan, const Layout& layout) {
  return HostFiles(plan, layout).choose();
}

std::map<std::string, sys::Strings> libraries_in_cache(std::string_view cache) {
  // The format of glibc's sysdeps/generic/dl-cache.h: a header, entries, and their strings.
  constexpr std::string_view kMagic = "glibc-ld.so.cache1.1";
  constexpr size_t kHeaderSize = 48;
  constexpr size_t kEntrySize = 24;
  constexpr size_t kMaxEntries = 65536;
  constexpr size_t kMaxStringSize = 512;
  if (!cache.starts_with(kMagic) || cache.size() < kHeaderSize) return {};
  const auto number_at = [&](size_t offset) {
    uint32_t number = 0;
    std::memcpy(&number, cache.data() + offset, sizeof number);
    return size_t{number};
  };
  const auto string_at = [&](size_t offset) {
    const std::string_view rest = cache.substr(std::min(offset, cache.size()), kMaxStringSize);
    return std::string(rest.substr(0, rest.find('\0')));
  };
  const size_t count = number_at(kMagic.size());
  if (count > std::min(kMaxEntries, (cache.size() - kHeaderSize) / kEntrySize)) return {};
  std::map<std::string, sys::Strings> libraries;
  for (size_t at = kHeaderSize; at < kHeaderSize + count * kEntrySize; at += kEntrySize)
    libraries[string_at(number_at(at + 4))].push_back(string_at(number_at(at + 8)));
  return libraries;
}

}  // namespace jail::system_layer
