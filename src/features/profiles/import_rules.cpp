#include "features/profiles/import_rules.h"

#include <algorithm>

#include "policy/pattern.h"
#include "policy/profile_text.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/resolve.h"

namespace jail::profiles {
namespace {

using Setting = const ForeignSetting&;

constexpr std::string_view kLists =
    "allowedDomains deniedDomains allowRead allowWrite denyRead denyWrite";

struct LimitName {
  std::string_view names;  ///< In lower case, without "max" and "limit".
  const char* key;
  const char* unit;
};

constexpr LimitName kLimits[] = {{"processes procs pids nproc", "limits.processes", ""},
                                 {"memory memorybytes", "limits.memory", ""},
                                 {"memorymb memorymib", "limits.memory", "M"},
                                 {"memorygb memorygib", "limits.memory", "G"},
                                 {"cpus cpucores", "limits.cpus", ""},
                                 {"timeoutseconds timeoutsec", "limits.timeout", "s"},
                                 {"timeoutms", "limits.timeout", "ms"}};

constexpr std::pair<std::string_view, const char*> kExplanations[] = {
    {"enabled", "a jail is always on"},
    {"autoAllowBashIfSandboxed", "the agent decides what it asks about"},
    {"excludedCommands", "nothing runs outside a jail, except a [[host_command]]"},
    {"allowUnsandboxedCommands", "nothing runs outside a jail, except a [[host_command]]"},
    {"allowUnixSockets", "if you mean it, put the socket in filesystem.sockets"},
    {"allowAllUnixSockets", "name each of the host's sockets in filesystem.sockets"},
    {"allowLocalBinding", "servers can always listen inside; see network.publish"},
    {"allowLocalPorts", "see network.host_ports and network.publish"},
    {"httpProxyPort", "jail follows HTTPS_PROXY"},
    {"socksProxyPort", "jail follows ALL_PROXY"},
    {"permissions", "Claude Code goes on applying these to its own tools, but not to commands"}};

std::string bare_limit_name(const std::string& name) {
  std::string bare = sys::lower(name);
  for (const std::string_view noise : {"max", "limit", "_", "-"}) {
    for (size_t at = 0; (at = bare.find(noise)) != std::string::npos;) bare.erase(at, noise.size());
  }
  return bare;
}

class Translator {
 public:
  Translator(const std::vector<ForeignSetting>& settings, const ForeignFile& file)
      : settings_(settings),
        file_(file),
        text_({"Imported from " + sys::name_of(file.name) + "."}) {}

  Imported run() {
    if (lists("denyWrite", ".") || !(file_.writes_project || lists("allowWrite", ".")))
      add("filesystem.project", "read", "the settings do not let the working folder be written");
    for (const auto& setting : settings_) {
      try {
        take(setting);
      } catch (const sys::Error& error) {
        if (setting.name.starts_with("den")) {
          throw sys::Error(sys::format("{}: {}{}", file_.name, setting.path, error.what()),
                           error.fix() + "; a restriction is never left out");
        }
        leave_out(setting, std::string(sys::trim(std::string_view(error.what()).substr(1))));
      }
    }
    result_.profile = text_.str();
    return result_;
  }

 private:
  void add(const char* key, const std::string& value, const std::string& comment = "") {
    if (sys::printable(value) != value)
      throw sys::Error(": it holds characters that cannot be shown");
    const bool is_number = !value.empty() && !value.starts_with('0') && value.size() < 16 &&
                           std::string_view(key).starts_with("limits.") &&
                           std::ranges::all_of(value, ::isdigit);
    text_.add(
        policy::option_item(key, "", value,
                            is_number ? policy::Value::Type::number : policy::Value::Type::string),
        comment);
  }

  void leave_out(Setting setting, const std::string& why) {
    const std::string value = setting.value.empty() ? "" : " = " + setting.value.substr(0, 100);
    result_.left_out.push_back(sys::format("{}{}: {}", setting.path, value, why));
    text_.note("No counterpart, so left out:", result_.left_out.back());
  }

  /// Normalises a path to one that is relative to the project, starts with "~" or is absolute. The
  /// project itself is ".".
  std::string tidy(std::string path) const {
    if (path.ends_with("/**")) path.resize(path.size() - 2);
    if (path.starts_with("$HOME/")) path.replace(0, 5, "~");
    if (path.empty() || path.find("..") != std::string::npos) return path;
    if (path == "~" || path.starts_with("~/")) path.replace(0, 1, file_.home);
    const std::string plain = sys::normalize(path);
    if (!path.starts_with('/')) return plain == "/" ? "." : plain.substr(1);
    if (plain == file_.project) return ".";
    return sys::is_within(plain, file_.project) ? sys::relative_to(plain, file_.project)
                                                : sys::abbreviate(plain, file_.home);
  }

  static bool is_everything(const std::string& path) {
    return sys::contains({"/", "~", "/home", "/Users", "/root"}, path);
  }
  static bool is_in_project(const std::string& path) {
    return path.find_first_of("/~$") != 0 && !path.starts_with("..");
  }

  bool lists(const std::string& name, const std::string& path, bool or_above = false) const {
    return std::ranges::any_of(settings_, [&](Setting other) {
      const std::string listed = other.name == name ? tidy(other.value) : "";
      return or_above ? !is_everything(listed) && sys::is_within(path, listed) : listed == path;
    });
  }

  void take(Setting setting) {
    const std::string& name = setting.name;
    if (name == "allowedDomains") return allow_host(setting);
    if (name == "deniedDomains") return add("network.deny", setting.value);
    if (is_foreign_list(name)) return take_path(setting, tidy(setting.value));
    for (const auto& [names, key, unit] : kLimits) {
      if (sys::contains(sys::split(names, ' '), bare_limit_name(name)))
        return add(key, setting.value + unit);
    }
    for (const auto& [known, why] : kExplanations) {
      if (known == name) return leave_out(setting, why);
    }
    const std::string guess = sys::nearest(name, sys::split(kLists, ' '));
    const bool is_typo =
        !guess.empty() &&
        std::max(guess.size(), name.size()) - std::min(guess.size(), name.size()) < 3;
    leave_out(setting,
              is_typo ? "unknown; did you mean " + guess + "?" : "jail has no such setting");
  }

  void allow_host(Setting setting) {
    const auto host = policy::Host::parse(setting.value.substr(0, setting.value.find(':')));
    if (host && host->is_loopback())
      return leave_out(setting, "name each port in network.host_ports");
    add("network.allow", setting.value);
  }

  void take_path(Setting setting, const std::string& path) {
    const bool denies = setting.name.starts_with("deny");
    if (path == "." && setting.name != "denyRead") return;
    if (is_everything(path)) {
      return leave_out(setting, denies ? "a jail has only what is granted anyway"
                                       : "too wide; name the folders that are needed");
    }
    if (setting.name == "denyRead") return add("filesystem.hide", path == "." ? "/*" : path);
    if (setting.name == "denyWrite") return deny_write(setting, path);
    if (path == "/tmp" || path == "/var/tmp" || path == "/private/tmp" ||
        sys::is_within(path, "/dev"))
      return leave_out(setting, "the jail has its own");
    if (policy::has_wildcard(path)) return leave_out(setting, "a grant cannot have wildcards");
    if (setting.name == "allowWrite") {
      const bool is_covered =
          is_in_project(path) && (file_.writes_project || lists("allowWrite", "."));
      return is_covered ? void() : allow_write(setting, path);
    }
    if (!is_in_project(path)) add("filesystem.read_if_present", path);
    if (lists("denyRead", path, true)) add("filesystem.unhide", path);
  }

  /// A jail does not start if it cannot grant a path for writing.
  void allow_write(Setting setting, const std::string& path) {
    const sys::Resolved found = sys::resolve(
        path.starts_with("~/") ? file_.home + path.substr(1) : sys::join_path(file_.project, path));
    if (!found.exists())
      return leave_out(setting, "it does not exist; once it does, add it to filesystem.write");
    if ((!found.is_directory() && found.kind != sys::Resolved::Kind::file) ||
        sys::is_within(found.real, "/proc"))
      return leave_out(setting, "only ordinary files and folders can be written");
    add("filesystem.write", path);
  }

  void deny_write(Setting setting, const std::string& path) {
    if (is_in_project(path)) return add("filesystem.guard", path, "changes are held for review");
    if (lists("allowWrite", path, true))
      return add("filesystem.hide", path,
                 "denyWrite in a writable folder, so it cannot be read either");
    leave_out(setting, "nothing here makes it writable");
  }

  const std::vector<ForeignSetting>& settings_;
  const ForeignFile& file_;
  policy::ProfileText text_;
  Imported result_;
};

}  // namespace

bool is_foreign_list(const std::string& name) {
  return sys::contains(sys::split(kLists, ' '), name);
}

bool is_foreign_key(const std::string& name) {
  if (name == "enabled" || name == "permissions") return false;
  return is_foreign_list(name) ||
         std::ranges::any_of(kExplanations, [&](const auto& known) { return known.first == name; });
}

Imported translate(const std::vector<ForeignSetting>& settings, const ForeignFile& file) {
  return Translator(settings, file).run();
}

}  // namespace jail::profiles
