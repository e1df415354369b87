// The profile keys that make the user's compilers, runtimes and devices available in the jail. The
// supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "policy/key_table.h"
#include "policy/origin.h"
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
  sys::Strings show;      ///< Patterns for the parts to show; "!NAME" leaves one out.
  sys::Strings hide;      ///< Patterns for credential files.
  sys::Strings blank;     ///< The same, but shown empty, for tools that must read them.
  sys::Strings follow;    ///< Programs in it that link to another installation.
  sys::Strings seed;
  sys::Strings pass;
  std::vector<std::pair<std::string, std::string>> set;
};

enum class ConfigFormat { ini, toml, yaml, xml };

/// How to get a value out of a tool itself, where none of its files has it.
struct Question {
  std::string key;
  sys::Strings command;
  sys::Strings for_default;  ///< More arguments, with which it prints its built-in value.
  sys::Strings watch;        ///< Files that would change the answer, from the program's folder.
};

/// A tool's configuration, which goes inside without its credentials.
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
};

enum class Device { gpu };

/// The keys that bring the user's compilers, runtimes and devices in.
struct Toolchains {
  policy::List<Layout> layouts;
  policy::List<std::string> prefix;  ///< What is shown beside a bin folder of no known layout.
  policy::List<std::string> ignore;  ///< Patterns for PATH entries that show nothing.
  policy::List<ToolConfig> configs;
  policy::List<Device> devices;
};

std::span<const policy::Key> keys();

}  // namespace jail::toolchains
