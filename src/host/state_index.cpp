#include "host/state_index.h"

#include <fcntl.h>

#include <cstdio>
#include <optional>

#include "host/folder_identity.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::host {
namespace {

constexpr const char* kOwnerFile = "folder";
constexpr const char* kOwnerFormat = "jail folder 1";

/// What a state folder's `folder` file says.
struct Owner {
  std::string identity;
  std::string state_identity;  ///< Of jail's state folder when the file was written.
  sys::Strings paths;
};

std::optional<Owner> read_owner(const std::string& top, const std::string& name) {
  const std::string file = sys::format("{}/projects/{}/{}", top, name, kOwnerFile);
  const sys::Strings fields = sys::split(sys::read_file_at(AT_FDCWD, file).value_or(""), '\0');
  if (fields.empty()) return {};  // A power cut can leave the file empty.
  if (fields[0] != kOwnerFormat || fields.size() < 4) {
    throw sys::Error(file + " is damaged, or from a later version of jail",
                     "upgrade jail, or remove that file");
  }
  const auto identity = [](const std::string& field) { return field == "-" ? "" : field; };
  return Owner{identity(fields[1]), identity(fields[2]), {fields.begin() + 3, fields.end()}};
}

/// When the state has been copied, as to a new disk, the projects have new identities too, so only
/// their paths can tell.
bool has_valid_identity(const Owner& owner, const std::string& top) {
  return !owner.identity.empty() && owner.state_identity == identity_of_folder(top);
}

bool is_folder_of(const Owner& owner, const std::string& top, const std::string& path,
                  const std::optional<std::string>& identity) {
  const bool has_the_path = owner.paths.back() == path;
  if (!identity || !has_valid_identity(owner, top)) return has_the_path;
  // If the folder is still in its place, this one is a bind mount or a filesystem's snapshot of it.
  return owner.identity == identity &&
         (has_the_path || identity_of_folder(owner.paths.back()) != identity);
}

std::string follow_index(const std::string& top, const std::string& key) {
  return key.empty() ? "" : sys::read_link(AT_FDCWD, sys::format("{}/index/{}", top, key));
}

void set_index(int index, const std::string& key, const std::string& name) {
  if (sys::read_link(index, key) == name) return;
  ::unlinkat(index, key.c_str(), 0);
  if (::symlinkat(name.c_str(), index, key.c_str()) != 0 && errno != EEXIST)
    sys::throw_errno("note a project in", "the index");
}

}  // namespace

StateEntry find_state_entry(const std::string& top, const std::string& path) {
  const std::string by_path = project_state_name(path);
  const auto exists = [&](const std::string& name) {
    return sys::stat_at(AT_FDCWD, sys::format("{}/projects/{}", top, name)).has_value();
  };
  if (path.empty()) return {by_path, "", {path}, exists(by_path)};

  const auto identity = identity_of_folder(path);
  const std::string id = identity.value_or("");
  for (const std::string& name : {follow_index(top, by_path), follow_index(top, id), by_path}) {
    auto owner = name.empty() ? std::nullopt : read_owner(top, name);
    if (!owner || !is_folder_of(*owner, top, path, identity)) continue;
    const bool was_renamed = owner->paths.back() != path;
    if (was_renamed) owner->paths.push_back(path);
    const bool is_adopted = !id.empty() && !has_valid_identity(*owner, top);
    return {name, id, std::move(owner->paths), true, was_renamed || is_adopted};
  }
  // State that names no folder, as in format 1, belongs to whichever has the path now.
  std::string name = by_path;
  if (read_owner(top, by_path))
    name = by_path.substr(0, by_path.rfind('-') + 1) + sys::sha256_hex(id + path).substr(0, 24);
  return {name, id, {path}, exists(name), identity.has_value()};
}

void save_state_entry(const std::string& top, const StateEntry& entry) {
  const sys::Fd state = sys::open_directory(top);
  const sys::Fd index = sys::make_directories_at(state.get(), "index", 0700);
  set_index(index.get(), project_state_name(entry.paths.back()), entry.name);
  // A bind mount or a snapshot of a project does not take the identity from it.
  const std::string holder = follow_index(top, entry.identity);
  const auto first = holder.empty() ? std::nullopt : read_owner(top, holder);
  if (!entry.identity.empty() && (!first || first->identity != entry.identity))
    set_index(index.get(), entry.identity, entry.name);

  const auto field = [](const std::string& identity) { return identity.empty() ? "-" : identity; };
  sys::Strings fields = {kOwnerFormat, field(entry.identity),
                         field(identity_of_folder(top).value_or(""))};
  fields.insert(fields.end(), entry.paths.begin(), entry.paths.end());
  sys::replace_file(sys::open_directory(top + "/projects/" + entry.name).get(), kOwnerFile,
                    sys::join(fields, {"\0", 1}));
}

}  // namespace jail::host
