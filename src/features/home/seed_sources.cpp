#include "features/home/seed_sources.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "features/home/seed_filter.h"
#include "features/restrictions/root_owned.h"
#include "host/document_cache.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::home {
namespace {

using agent_settings::Omission;
using agent_settings::SettingsFilter;

/// A built-in profile may hide a login file and still merge its other keys, which are filtered.
std::optional<std::string> source_of(const plan::Plan& plan, const std::string& written,
                                     bool is_merged = false) {
  const sys::Resolved source = plan.paths.host_copy(written);
  if (!source.exists() || plan.paths.planted_link(source) != nullptr) return std::nullopt;
  const auto* hidden = plan.hide.reason(source.real, source.is_directory());
  const bool usable = hidden == nullptr || (is_merged && hidden->source.starts_with("built-in "));
  return usable ? std::optional(source.real) : std::nullopt;
}

void visit_tree(const plan::Plan& plan, const std::string& source, const std::string& path,
                const SeedVisitor& visit) {
  const auto info = sys::stat_at(AT_FDCWD, source);
  if (!info || plan.hide.reason(source, S_ISDIR(info->st_mode)) != nullptr) return;
  if (S_ISREG(info->st_mode)) visit(source, path, *info);
  if (!S_ISDIR(info->st_mode)) return;
  for (const auto& entry : sys::list_directory(AT_FDCWD, source))
    visit_tree(plan, sys::join_path(source, entry.name), sys::join_path(path, entry.name), visit);
}

std::string read_seeded_file(const std::string& real_path) {
  return sys::read_all(sys::open_at(AT_FDCWD, real_path, O_RDONLY | O_NONBLOCK).get(), real_path);
}

SeededDocument read_document_seed(const plan::Plan& plan, const policy::JsonSeed& seed,
                                  SettingsFilter& filter, std::vector<Omission>& omissions) {
  const auto source = source_of(plan, seed.path, true);
  const auto text = [&] {
    return source ? sys::read_settings_file(*source, host::kMaxDocumentSize) : "";
  };
  const auto parsed = source ? host::shared_document(seed.path, *source) : nullptr;
  const std::string shown = source ? plan.user.show(*source) : seed.path;
  SeededDocument seeded;
  host::Json values = host::Json::object();
  if (parsed && parsed->is_object()) {
    values = select_settings(*parsed, seed, plan.paths.project(), filter);
    if (!seed.keep && !seed.path.ends_with(".toml")) seeded.text = text();
  } else if (const std::string invalid = text(); !sys::trim(invalid).empty()) {
    omissions.push_back({.name = shown,
                         .source = shown,
                         .problem = host::why_invalid(seed.path, invalid) + ", so it is not read"});
    return seeded;
  }
  const auto& managed = plan.found<restrictions::ManagedSettings>().files;
  if (const auto entry = managed.find(seed.path); entry != managed.end()) {
    seeded.managed = std::make_shared<host::Json>(filter.document(*entry->second, shown));
    // They are stamped with the user's values, so a key that is removed on the host is removed in
    // the jail too.
    values.merge_patch(*entry->second);
  }
  seeded.values = std::make_shared<host::Json>(filter.document(std::move(values), shown));
  return seeded;
}

}  // namespace

void for_each_seeded_file(const plan::Plan& plan, const std::string& written,
                          const SeedVisitor& visit) {
  if (const auto source = source_of(plan, written))
    visit_tree(plan, *source, written.substr(2), visit);
}

std::optional<std::string> filtered_copy(const std::string& real_path, SettingsFilter& filter) {
  return filter.file(real_path, read_seeded_file(real_path));
}

void attempt_seeding(const policy::Origin& origin, const std::function<void()>& step) try {
  step();
} catch (const sys::Error& error) {
  origin.fail(sys::format("cannot copy your files into the private home: {}", error.what()),
              "show large files with home.show; start afresh with --ephemeral");
}

plan::Additions read_seeds(const plan::Plan& plan) {
  const policy::Home& rules = plan.total.home;
  plan::Additions out;
  if (rules.seed.empty() && rules.json.empty()) return out;
  SettingsFilter filter(plan);
  Seeds& seeds = out.findings.edit<Seeds>();
  std::vector<Omission> unusable;
  for (const auto& seed : rules.json) {
    attempt_seeding(seed.origin, [&] {
      seeds.documents.push_back(read_document_seed(plan, seed.value, filter, unusable));
    });
  }
  const auto check = [&](const std::string& source, const std::string&, const struct stat&) {
    const std::string text = read_seeded_file(source);
    const std::optional<std::string> copy = filter.file(source, text);
    if (copy != text) seeds.filtered[source] = sys::sha256_hex(copy.value_or(""));
    const std::string shown = plan.user.show(source);
    if (!copy) unusable.push_back({shown, shown, "", "holds a secret, and is not in UTF-8"});
  };
  for (const auto& seed : rules.seed)
    attempt_seeding(seed.origin, [&] { for_each_seeded_file(plan, seed.value, check); });

  filter.report(unusable, out);
  return out;
}

}  // namespace jail::home
