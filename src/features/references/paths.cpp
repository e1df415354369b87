#include "features/references/paths.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>

#include "features/references/code_files.h"
#include "features/references/command_files.h"
#include "features/references/mentions.h"
#include "host/search_path.h"
#include "policy/pattern.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::references {
namespace {

constexpr int kMaxImportDepth = 5;  // The agents follow no more.
constexpr int kMaxFolderDepth = 4;

void follow_imports(Follower& follower, const Word& path, const sys::Resolved& file,
                    const Cause& cause, int depth) {
  if (depth == kMaxImportDepth) return;
  const sys::Strings imports = imports_in(sys::read_file_at(AT_FDCWD, file.real).value_or(""));
  const std::string key = (cause.doubt ? "doubtful imports " : "imports ") + file.real;
  if (imports.empty() || !follower.is_new(key)) return;
  Cause inner = follower.named_in(file, cause);
  inner.kind = "import";
  follower.count(imports.size(), inner);
  const Word folder = folder_of(follower, path, file);
  for (const auto& name : std::set(imports.begin(), imports.end())) {
    const Word written =
        Word::plain(name.starts_with("~/") ? follower.plan().user.expand(name, "") : name);
    Word other = beneath(folder, written);
    // Not every agent resolves the link to the importing file.
    if (!sys::resolve(other.host).exists())
      other = beneath({sys::parent_of(path.host), sys::parent_of(path.inside)}, written);
    if (sys::resolve(other.host).kind != sys::Resolved::Kind::file) continue;
    if (const auto shown = follower.show(other, inner, Use::text))
      follow_imports(follower, other, *shown, inner, depth + 1);
  }
}

/// True if the link has the name of its target, in a folder of the same name, as GNU Stow makes it.
bool mirrors(const std::string& link, const std::string& target) {
  return sys::name_of(link) == sys::name_of(target) &&
         sys::name_of(sys::parent_of(link)) == sys::name_of(sys::parent_of(target));
}

/// `real` is the real path of the folder at `path`.
void follow_entries(Follower& follower, const Word& path, const std::string& real, Meaning meaning,
                    const Cause& cause, int depth) {
  if (depth == kMaxFolderDepth || !follower.is_new("entries " + path.host)) return;
  for (const auto& [name, type] : sys::list_directory(AT_FDCWD, real)) {
    const bool is_read = meaning == Meaning::instructions && name.ends_with(".md");
    if ((type == DT_REG && !is_read) || name == ".git" || name == "node_modules") continue;
    const Word entry = beneath(path, Word::plain(name));
    const std::string place = sys::join_path(real, name);
    if (type == DT_DIR) {
      follow_entries(follower, entry, place, meaning, cause, depth + 1);
      continue;
    }
    Cause own = cause;
    // The user has linked the entries of the top folder. What is deeper may be a download, whose
    // author could link to any file of the user's.
    if (type == DT_LNK && depth > 0 && !own.doubt && !mirrors(place, sys::resolve(place).real))
      own.doubt.emplace("the link may be part of something that you downloaded");
    const auto file = follower.show(entry, own, Use::text);
    if (!file) continue;
    if (file->is_directory()) {
      follow_entries(follower, entry, file->real, meaning, cause, depth + 1);
    } else if (is_read) {
      follow_imports(follower, entry, *file, cause, 0);
    } else if (depth == 0 && is_code(*file)) {
      follow_code(follower, entry, cause);
    }
  }
}

}  // namespace

std::optional<sys::Resolved> follow_path(Follower& follower, const Word& path, const Rule& rule,
                                         Cause cause) {
  const auto holds = [&](const std::string& pattern) {
    return !host::matching_paths(path.host, pattern).empty();
  };
  cause.restricts = cause.restricts || std::ranges::any_of(rule.restricts_with, holds);
  const bool is_work = rule.meaning == Meaning::folder;
  auto file = follower.show(path, cause, is_work ? Use::work : Use::text);
  if (!file) return {};

  const plan::PartialPlan& plan = follower.plan();
  if (is_work && !plan.paths.is_writable(file->real)) {
    follower.leave_out(plan.user.show(file->real) + " for writing", cause, "it is shown read-only",
                       follower.command_with("--write", file->real));
  } else if (rule.meaning == Meaning::script && !file->is_directory()) {
    follow_code(follower, path, cause);
  } else if (rule.meaning == Meaning::instructions && !file->is_directory()) {
    follow_imports(follower, path, *file, cause, 0);
  } else if (rule.meaning == Meaning::instructions || rule.meaning == Meaning::links) {
    follow_entries(follower, path, file->real, rule.meaning, cause, 0);
  }
  return file;
}

Words paths_matching(const Word& path) {
  if (!policy::has_wildcard(path.host) || sys::resolve(path.host).exists()) return {path};
  // A folder's own name may hold a bracket.
  Word top = path;
  while (policy::has_wildcard(top.host) && !sys::resolve(top.host).exists()) {
    top.host = sys::parent_of(top.host);
    top.inside = sys::parent_of(top.inside);
  }
  const std::string pattern = sys::relative_to(path.host, top.host);
  // Each further pattern would multiply the folders that are read.
  if (std::ranges::count_if(sys::split(pattern, '/'), policy::has_wildcard) > 2) return {};
  Words paths;
  for (const auto& match : host::matching_paths(top.host, pattern))
    paths.push_back(beneath(top, Word::plain(sys::relative_to(match, top.host))));
  return paths;
}

Word folder_of(Follower& follower, const Word& path, const sys::Resolved& file) {
  return {sys::parent_of(file.real), sys::parent_of(follower.real_path_inside(path, file))};
}

}  // namespace jail::references
