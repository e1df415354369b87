#include "plan/redactor.h"

#include <algorithm>

#include "plan/plan.h"
#include "plan/secret_arguments.h"
#include "policy/layers.h"
#include "sys/codec.h"

namespace jail::plan {
namespace {

/// A shorter value would match by chance.
constexpr size_t kMinKnownSize = 6;

}  // namespace

std::string redacted_variable(const std::string& name) { return "[redacted:" + name + "]"; }

bool is_redacted_text(std::string_view text) { return text.find("[redacted") != text.npos; }

Redactor::Redactor(policy::TextPatterns patterns, const sys::Environment& variables)
    : matcher_(std::move(patterns)) {
  // The user's shell may have expanded one of these on the command line.
  for (const auto& [name, value] : variables) {
    if (matcher_.is_secret_name(name) && matcher_.is_secret(name, value)) add(name, value);
  }
}

Redactor::Redactor(const PartialPlan& plan)
    : Redactor(plan.settings<policy::TextPatterns>(), plan.user.environment) {
  for (const auto& [variable, origin] : plan.policy.rules.env.set) {
    if (matcher_.is_secret(variable.name, variable.value)) add(variable.name, variable.value);
  }
  for (const auto& secret : plan.total.secrets) add(secret.name, secret.value);
}

const Redactor& Redactor::standard() {
  static const Redactor redactor(
      policy::merge({}, policy::Catalog({}, "")).sections.get<policy::TextPatterns>(),
      sys::current_environment());
  return redactor;
}

void Redactor::add(const std::string& name, const std::string& value) {
  if (value.size() < kMinKnownSize) return;
  const auto is_shorter = [&](const Known& other) { return other.value.size() < value.size(); };
  known_.insert(std::ranges::find_if(known_, is_shorter), {name, value});
}

std::string Redactor::without_known(std::string text) const {
  for (const auto& [name, value] : known_) {
    if (text.find(value) != std::string::npos)
      text = sys::replace_all(std::move(text), value, redacted_variable(name));
  }
  return text;
}

std::string Redactor::sentence(std::string text) const {
  text = without_known(std::move(text));
  std::string result;
  size_t done = 0;
  for (const policy::SecretSpan& span : matcher_.find_all(text)) {
    const std::string_view value = std::string_view(text).substr(span.begin, span.end - span.begin);
    if (span.kind == policy::SecretSpan::Kind::named_value && !matcher_.find(value)) continue;
    result.append(text, done, span.begin - done).append(kRedacted);
    done = span.end;
  }
  return result.append(text, done);
}

sys::Strings Redactor::command(sys::Strings arguments) const {
  for (auto& argument : arguments) argument = without_known(std::move(argument));
  redact_by_position(arguments, matcher_, kRedacted);
  for (auto& argument : arguments) argument = matcher_.redact(argument, kRedacted);
  return arguments;
}

sys::Strings Redactor::variables_in(const sys::Strings& arguments) const {
  sys::Strings names;
  for (const Known& known : known_) {
    const auto holds = [&](const std::string& text) { return text.find(known.value) != text.npos; };
    if (std::ranges::any_of(arguments, holds)) names.push_back(known.name);
  }
  return names;
}

}  // namespace jail::plan
