// The profile keys that make the user's compilers, runtimes and devices available in the jail. The
// supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "policy/key_table.h"
#include "policy/origin.h"
#include "policy/request.h"
#include "policy/value.h"
#include "sys/resolve.h"
#include "sys/text.h"

namespace jail::toolchains {

/// How one version manager or runtime lays its files out. It applies only if PATH leads to it.
struct Layout {
  std::string home;       ///< Its usual folder.
  std::string variable;   ///< Names another folder; set inside to the one that was found.
  std::string marker;     ///< A path within the folder that identifies it, wherever it is.
  sys::Strings commands;  ///< Programs that use the folder without living in it.
  sys::Strings project;   ///< Files at the project's root that call for it.
  sys::Strings show;      ///< Patterns for the parts to show; "!NAME" leaves one out.
  sys::Strings hide;      ///< Patterns for credential files.
  sys::Strings blank;     ///< The same, but shown empty, for tools that must read them.
  sys::Strings follow;    ///< Programs in it that link to another installation.
  sys::Strings seed;
  sys::Strings pass;
  std::vector<std::pair<std::string, std::string>> set;
};

enum class ConfigFormat { ini, toml, yaml, xml, properties };

/// How to get a value out of a tool itself, where none of its files has it.
struct Question {
  std::string key;
  sys::Strings command;
  sys::Strings for_default;  ///< More arguments, with which it prints its built-in value.
  sys::Strings watch;        ///< Files that would change the answer, from the program's folder.
};

/// The keys of a configuration that hold its logins. One that starts with "$" is a variable. A
/// secret is for the URL of the same name, which is what the key's first "*" matches.
struct LoginKeys {
  sys::Strings secrets;
  sys::Strings base64;  ///< Secrets in base64.
  sys::Strings pairs;   ///< USER:PASSWORD, plain or in base64.
  sys::Strings users;
  std::string named_by;      ///< A member of an enclosing table that gives the name instead.
  bool netrc = false;        ///< The tool also looks its registries up in ~/.netrc.
  std::string project_file;  ///< The project's file, whose logins may name variables.
};

/// A tool's configuration, which goes inside with placeholders for its credentials.
struct ToolConfig {
  std::string path;  ///< Its place in the private home.
  ConfigFormat format = ConfigFormat::ini;
  sys::Strings from;        ///< The user's files. Later ones win.
  sys::Strings urls;        ///< Keys that name registries. Dots nest.
  sys::Strings keep;        ///< Other keys to copy.
  sys::Strings env;         ///< Variables that name registries.
  std::string token_after;  ///< The text in a URL's path that precedes a token.
  policy::Value defaults;
  std::optional<Question> ask;
  LoginKeys login;
  sys::Strings url_patterns;       ///< If there are any, only a URL that matches one is a registry.
  sys::Strings authorities;        ///< Keys that name a file of certificate authorities.
  sys::Strings unsupported;        ///< Keys that the user is told have been left out.
  sys::Strings unsupported_files;  ///< Files of which the user is told the same.
  std::string variable;            ///< Names the copy, which is then in the run folder.
  std::string store_key;           ///< The key that is set to the place of pnpm's store.
  bool restricts = false;          ///< Its keys only forbid, so they are taken from any file.
};

/// Where a package manager puts the programs that it installs for the user.
struct Install {
  sys::Strings bin;       ///< Folders in the private home, for the end of PATH.
  sys::Strings if_shown;  ///< `set` applies if the jail has one of these from the host.
  std::vector<std::pair<std::string, std::string>> set;
};

/// The URL of a repository that the user's logins know only by its name.
struct NamedRegistry {
  std::string name;
  std::string url;
};

enum class Device { gpu };

/// The keys that bring the user's compilers, runtimes and devices in.
struct Toolchains {
  policy::List<Layout> layouts;
  policy::List<std::string> prefix;  ///< What is shown beside a bin folder of no known layout.
  policy::List<std::string> ignore;  ///< Patterns for PATH entries that show nothing.
  policy::List<ToolConfig> configs;
  policy::List<Install> installs;
  policy::List<NamedRegistry> registries;
  policy::List<policy::Scope> downloads;
  policy::List<Device> devices;
};

std::span<const policy::Key> keys();
std::span<const policy::Option> options();

}  // namespace jail::toolchains
