#include "features/secret_files/masked_copy.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/agent_settings/filter.h"
#include "features/agent_settings/settings.h"
#include "features/secret_files/mask_settings.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::secret_files {
namespace {

/// A secret file that may get a masked copy.
struct MaskSource {
  std::string real;
  Syntax syntax;
  std::string name;
  std::string text;
};

std::optional<MaskSource> read_source(const plan::PartialPlan& plan, const host::HideRules& hide,
                                      const std::string& path) {
  const auto syntax = syntax_of(plan.policy, path);
  if (!syntax) return {};
  const sys::Resolved file = sys::resolve(path);
  const auto info = sys::stat_at(AT_FDCWD, file.real);
  if (!info || static_cast<size_t>(info->st_size) > kMaxMaskedSize ||
      hide.reason(path, false) != nullptr || hide.reason(file.real, false) != nullptr)
    return {};
  // A command may have made the link, to have a hidden file masked by laxer rules.
  const auto own_syntax = syntax_of(plan.policy, file.real);
  if (!own_syntax && syntax != Syntax::dotenv) return {};
  auto text = sys::read_file_at(AT_FDCWD, file.real);
  if (!text) return {};
  return MaskSource{file.real, own_syntax.value_or(*syntax),
                    mask_name(plan.paths.project(), file.real), std::move(*text)};
}

std::optional<KeyFile> parse_to_mask(const plan::PartialPlan& plan, Syntax syntax,
                                     std::string_view text) {
  if (text.size() > kMaxMaskedSize || text.find('\0') != std::string::npos) return {};
  const policy::SecretMatcher matcher(plan.settings<policy::TextPatterns>());
  KeyFile file = find_secret_parts(syntax, text, &matcher);
  const auto has = [&](Field::Kind kind) {
    return std::ranges::find(file.fields, kind, &Field::kind) != file.fields.end();
  };
  if (!has(Field::Kind::value) && (has(Field::Kind::unparsed) || has(Field::Kind::code)) &&
      !file.secrets.empty())
    return {};
  return file;
}

bool is_shown(const plan::PartialPlan& plan, const std::string& name, const Field& field) {
  if (field.key.empty() || field.is_commented) return false;
  return std::ranges::any_of(plan.settings<MaskSettings>().shown, [&](const auto& shown) {
    return (shown.value == field.key && !name.starts_with('/')) ||
           shown.value == name + ":" + field.key;
  });
}

std::string brokered_placeholder(const plan::PartialPlan& plan, std::string mark) {
  for (const plan::Secret& secret : plan.total.secrets) {
    if (secret.placeholder.ends_with(mark)) return secret.placeholder;
  }
  return mark;
}

}  // namespace

std::optional<Syntax> key_syntax_of(const policy::Policy& policy, const std::string& name) {
  std::optional<Syntax> found;
  for (const auto& [pattern, syntax] : policy.sections.get<MaskSettings>().syntaxes) {
    if (policy::matches_name(pattern, name)) found = syntax;
  }
  return found;
}

std::optional<Syntax> syntax_of(const policy::Policy& policy, const std::string& path) {
  if (const auto syntax = key_syntax_of(policy, sys::lower(sys::name_of(path)))) return syntax;
  for (const auto& pattern : policy.sections.get<agent_settings::AgentSettings>().documents) {
    if (policy::PathPattern("/", pattern.value).matches(path, false)) return Syntax::document;
  }
  return {};
}

std::string mask_name(const std::string& project, const std::string& path) {
  return !project.empty() && sys::is_within(path, project) ? sys::relative_to(path, project) : path;
}

std::string spell_placeholder(Syntax syntax, const KeyFile& file, const SecretPart& part,
                              const std::string& placeholder) {
  const Field& field = file.fields[part.field];
  if (field.kind == Field::Kind::unparsed) return "#" + placeholder;
  const bool needs_quotes = syntax == Syntax::hcl && field.kind == Field::Kind::value &&
                            !field.is_quoted && part.range == field.range;
  return needs_quotes ? '"' + placeholder + '"' : placeholder;
}

std::optional<std::string> mask_text(const plan::PartialPlan& plan, Syntax syntax,
                                     const std::string& name, std::string_view text) {
  const auto file = parse_to_mask(plan, syntax, text);
  if (!file) return {};
  if (syntax == Syntax::document) {
    // The filter could miss a secret in what it cannot parse.
    if (!host::parse_document(sys::lower(name), std::string(text)).is_object()) return {};
    return agent_settings::SettingsFilter(plan).file(name, std::string(text));
  }
  std::string copy;
  size_t done = 0;
  for (const SecretPart& part : file->secrets) {
    if (is_placeholder_text(part.range.in(text)) || is_shown(plan, name, file->fields[part.field]))
      continue;
    copy += TextRange{done, part.range.begin}.in(text);
    copy += spell_placeholder(syntax, *file, part,
                              brokered_placeholder(plan, mark_for(name, part.name)));
    done = part.range.end;
  }
  return copy.append(text.substr(done));
}

std::optional<std::string> masked_copy(const plan::Plan& plan, const std::string& path) {
  const auto source = read_source(plan, plan.hide, path);
  return source ? mask_text(plan, source->syntax, source->name, source->text) : std::nullopt;
}

std::vector<MaskedValue> masked_values(const plan::PartialPlan& plan, bool shown) {
  std::vector<MaskedValue> values;
  if (plan.total.hidden_files.empty() || !plan.backend->can().mounts) return values;
  const host::HideRules hide(plan.total.filesystem, plan.paths);
  for (const auto& hidden : plan.total.hidden_files) {
    const auto source = read_source(plan, hide, hidden.value);
    // Another project's keys are not lent to this one.
    if (!source || source->name.starts_with('/')) continue;
    const auto file = parse_to_mask(plan, source->syntax, source->text);
    if (!file) continue;
    for (const SecretPart& part : file->secrets) {
      const Field& field = file->fields[part.field];
      const std::string value(part.range.in(source->text));
      const bool is_literal = value.find("$(") == std::string::npos &&
                              value.find("${") == std::string::npos &&
                              std::ranges::none_of(value, [](unsigned char c) { return c < ' '; });
      if (part.name == field.key && is_literal && !is_placeholder_text(value) &&
          is_shown(plan, source->name, field) == shown)
        values.push_back(
            {source->real, source->syntax, field.key, value, mark_for(source->name, part.name)});
    }
  }
  std::ranges::stable_sort(
      values, {}, [](const MaskedValue& one) { return std::ranges::count(one.path, '/'); });
  return values;
}

plan::Additions add_masked_copies(const plan::Plan& plan) {
  plan::Additions out;
  if (!plan.backend->can().mounts) return out;
  for (const auto& hidden : plan.total.hidden_files) {
    const auto source = read_source(plan, plan.hide, hidden.value);
    auto text = source ? mask_text(plan, source->syntax, source->name, source->text) : std::nullopt;
    if (text) out.masked[source->real] = {std::move(*text), static_cast<uint8_t>(source->syntax)};
  }
  return out;
}

plan::Rows shown_key_rows(const plan::Plan& plan) {
  plan::Rows rows;
  for (const auto& [key, origin] : plan.settings<MaskSettings>().shown)
    rows.push_back({"shown key", key, origin.str()});
  return rows;
}

}  // namespace jail::secret_files
