// Reads an agent's settings from each of its files, variables and options. The process that makes
// the plan runs it. A project's files are untrusted, so what is read here may only narrow the jail.
#pragma once

#include <functional>

#include "features/restrictions/settings.h"
#include "host/document.h"
#include "plan/plan.h"

namespace jail::restrictions {

/// What one file, variable or option says.
struct Layer {
  Source source;
  std::shared_ptr<const host::Json> document;  ///< An object. It may hold secrets.
  policy::Origin origin;
  std::string file;    ///< Its real path, if it is a file.
  std::string base;    ///< The folder at which its relative paths may start.
  std::string option;  ///< The option's name, if it is one.
  sys::Strings words;  ///< The option, as it was typed.
};

struct AgentLayers {
  OwnSandbox sandbox;
  std::string directory;      ///< The agent's working directory.
  std::vector<Layer> layers;  ///< From the lowest precedence to the highest.
};

/// Throws for a file that exists and cannot be read or parsed.
AgentLayers read_layers(const OwnSandbox& sandbox, const plan::PartialPlan& plan);

/// The text of a file that holds restrictions. Throws if it cannot be read.
std::string read_restricting_file(const sys::Resolved& file, const policy::Origin& origin);

/// Refuses to start, because of what `origin` says.
[[noreturn]] void stop(const policy::Origin& origin, const std::string& cause, std::string fix);

/// Gets a value, and the names that lead to it.
using Visitor = std::function<void(const host::Json&, const sys::Strings&)>;
/// Visits the values at `key`, whose parts are shell patterns.
void visit(const host::Json& document, const sys::Strings& key, const Visitor& visitor);
/// The value at a key that has no patterns, or null.
const host::Json* value_at(const host::Json& document, const sys::Strings& key);
/// A string itself, a boolean or a number as JSON spells it, and "" for anything else.
std::string spelling_of(const host::Json& value);

}  // namespace jail::restrictions
