#include "features/approvals/operations/saved_grants.h"

#include <map>

#include "host/document.h"
#include "host/relocation.h"
#include "host/state.h"
#include "policy/catalog.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::approvals {
namespace {

constexpr const char* kFile = "allowed.toml";
/// Starts the line that says which of the project's paths the grants were saved at, from 0.
constexpr std::string_view kPathMark = "\n# project path ";

/// The project's root when `file` was written; none for format 1.
sys::Strings roots_in(const std::string& file, const sys::Strings& paths) {
  const std::string text = sys::read_file(file).value_or("");
  for (size_t index = 0; index < paths.size(); ++index) {
    if (text.ends_with(sys::format("{}{}\n", kPathMark, index))) return {paths[index]};
  }
  return {};
}

/// Returns whether `item` was there before.
bool rewrite(const host::User& user, const std::string& project, const policy::Item& item,
             bool wanted) {
  if (project.empty())
    throw sys::Error("there is no project to remember this for", "name one with -C");
  if (wanted && sys::printable(item.value.text) != item.value.text)
    throw sys::Error(sys::format("{} has characters that a profile cannot hold", item.value.text),
                     "grant it without --save, or rename it");
  const sys::Fd folder = host::open_state(user, host::project_state(user, project));
  const sys::Fd lock = host::lock_directory(folder.get());
  std::vector<policy::Item> items = saved_grants(user, project);
  const bool was_there = std::erase_if(items, [&](const policy::Item& old) {
                           return old.key == item.key && old.value.text == item.value.text;
                         }) > 0;
  if (wanted) items.push_back(item);
  std::map<std::string, std::string> lists;
  for (const auto& [key, value] : items) lists[key] += "  " + host::print_toml_value(value) + ",\n";
  std::string text = "# Written by jail allow --save.\nschema = 1\n";
  for (const auto& [key, entries] : lists) text += sys::format("{} = [\n{}]\n", key, entries);

  text += sys::format("{}{}\n", kPathMark, host::paths_of_project(user, project).size() - 1);
  sys::replace_file(folder.get(), kFile, text);
  return was_there;
}

}  // namespace

std::vector<policy::Item> saved_grants(const host::User& user, const std::string& project) {
  const std::string file = host::project_state(user, project) + "/" + kFile;
  const auto profile = policy::read_profile(file);
  std::vector<policy::Item> items = profile ? profile->items() : std::vector<policy::Item>();
  std::erase_if(items, [](const policy::Item& item) { return item.key == "schema"; });
  const sys::Strings paths = host::paths_of_project(user, project);
  if (paths.size() == 1) return items;
  const host::Relocation today(user, project, roots_in(file, paths));
  for (auto& item : items) item.value.text = today(item.value.text);
  return items;
}

void save_grant(const host::User& user, const std::string& project, const policy::Item& item) {
  rewrite(user, project, item, true);
}

bool forget_grant(const host::User& user, const std::string& project, const policy::Item& item) {
  return rewrite(user, project, item, false);
}

}  // namespace jail::approvals
