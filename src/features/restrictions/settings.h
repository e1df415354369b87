// The profile key that describes an agent's own sandbox: where its settings are, and what they
// mean. The supervisor runs this while it loads profiles, which may come from an untrusted project.
#pragma once

#include <map>

#include "policy/key_table.h"

namespace jail::restrictions {

/// The members of these three are described in settings.cpp.
struct Source {
  enum class Form { document, assignment, flag };

  std::string file;
  std::string env;
  sys::Strings options;
  Form form = Form::document;
  std::string key;
  policy::Value means;
  bool is_managed = false;
  sys::Strings drop;
  sys::Strings replace;
  policy::Value set;
  bool needs_root_owner = false;
  std::string merge_into;
  std::string copy_to;

  bool is_in_project() const { return !file.empty() && file.find_first_of("/~$") != 0; }
};

enum class Effect {
  deny_read,
  allow_read,
  deny_write,
  allow_write,
  ignore_file,
  deny_host,
  allow_host,
  only_hosts,
  only_managed_hosts,
  deny_variable,
  stop,
};

struct Rule {
  Effect effect;
  std::string key;
  sys::Strings values;
  sys::Strings only;
  std::string match;
  std::optional<std::string> subject;
  sys::Strings when;
  sys::Strings unless;
  bool is_gitignore = false;
};

struct OwnSandbox {
  std::string name;
  sys::Strings mode;
  std::string extends;
  sys::Strings directory_options;
  sys::Strings model_hosts;
  sys::Strings joined;
  std::map<std::string, std::string> aliases;
  std::vector<Source> sources;
  std::vector<Rule> rules;
};

struct OwnSandboxes {
  policy::List<OwnSandbox> list;
};

std::span<const policy::Key> keys();

}  // namespace jail::restrictions
