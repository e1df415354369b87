#include "features/remote/away/run_folder.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "features/remote/wire.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::remote {
namespace {

/// The version of the format of every file in the folder.
constexpr const char* kRunFormat = "format=1";

std::string node_name() {
  utsname own{};
  ::uname(&own);
  return own.nodename;
}

}  // namespace

std::string RunFolder::all(const host::User& user) { return remote_folder(user) + "/runs"; }

RunFolder::RunFolder(const host::User& user, const std::string& session)
    : path(all(user) + "/" + sys::name_of(session)),
      folder(sys::try_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY)) {
  const sys::Strings about = sys::split(folder ? read("about") : "", '\0');
  if (about.empty()) throw sys::Error("the run is not on " + node_name(), {}, kRunIsGone);
  if (about[0] != kRunFormat || about.size() != 4)
    throw sys::Error(path + " is damaged, or from a later version of jail", "upgrade jail");
  id = about[1];
  root = about[2];
  project = about[3];
}

RunFolder RunFolder::create(const host::User& user, const std::string& session,
                            const std::string& root, const std::string& project) {
  const std::string path = all(user) + "/" + sys::name_of(session);
  sys::make_directories(path);
  sys::replace_file(sys::open_directory(path).get(), "node", node_name());
  sys::replace_file(
      sys::open_directory(path).get(), "about",
      sys::join({kRunFormat, sys::random_hex(6), root, root + project}, std::string(1, '\0')));
  return {user, session};
}

std::string RunFolder::read(const char* name) const {
  return sys::read_file_at(folder.get(), name).value_or("");
}

bool RunFolder::has(const char* name) const { return sys::stat_at(folder.get(), name).has_value(); }

void RunFolder::write(const char* name, std::string_view content) const {
  sys::replace_file(folder.get(), name, content);
}

void RunFolder::mark(const char* suffix) const {
  sys::try_open(AT_FDCWD, path + suffix, O_WRONLY | O_CREAT, 0600);
}

void RunFolder::require_own_node() const {
  const std::string node = read("node");
  if (node.empty() || node == node_name()) return;
  throw sys::Error(
      sys::format("the run is on {}, and this is {}", node, node_name()),
      sys::format("if {} is gone or renamed, remove {}/node there to fetch what it left", node,
                  path),
      kRunIsGone);
}

void RunFolder::remove() const {
  ::unlinkat(folder.get(), "about", 0);
  sys::remove_tree(sys::open_directory(sys::parent_of(path)).get(), sys::name_of(path));
  for (const char* suffix : {kStarted, kEnded}) ::unlink((path + suffix).c_str());
}

}  // namespace jail::remote
