#include "supervisor/report.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sys/files.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::supervisor {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

[[noreturn]] void refuse(const std::string& path, const std::string& reason) {
  throw sys::Error(sys::format("--report: cannot write {}: {}", path, reason),
                   "name a file in a folder that exists and that you can write");
}

/// Resolves the typed path. A symlink that the command can change is refused, as it could be
/// redirected before jail writes the report or the caller reads it.
sys::Resolved locate(const std::string& typed, const host::HostPaths& paths) {
  const sys::Resolved folder = sys::resolve(sys::parent_of(typed));
  if (!folder.is_directory())
    refuse(typed, sys::describe_errno(folder.exists() ? ENOTDIR : folder.error));
  const std::string path = sys::join_path(folder.real, sys::name_of(typed));
  sys::Resolved file = sys::resolve(typed);
  if (file.is_directory() || typed.ends_with('/')) refuse(typed, "it is a folder");
  // In a folder that the command can write, do not follow the last component: whatever has that
  // name is replaced.
  if (paths.is_writable(folder.real)) file = {.real = path, .links = folder.links};
  for (const auto& link : file.links) {
    if (!paths.is_writable(link.path)) continue;
    throw sys::Error(sys::format("--report: {} is a link that the command could change", link.path),
                     sys::format("if you mean {}, name that", file.real));
  }
  return file;
}

bool is_stream(const sys::Resolved& file) {
  return file.kind == sys::Resolved::Kind::other ||
         std::any_of(file.links.begin(), file.links.end(),
                     [](const sys::Link& link) { return sys::is_within(link.path, "/proc"); });
}

/// Opens the folder that is at `path` now, undoing whatever the command did to keep jail out.
sys::Fd reclaim_folder(const std::string& path, const host::HostPaths& paths) {
  if (!paths.is_writable(path)) return sys::open_directory(path);
  sys::Fd folder = sys::make_directories_at(reclaim_folder(sys::parent_of(path), paths).get(),
                                            sys::name_of(path), 0777);
  if (const mode_t mode = sys::stat_of(folder.get()).st_mode; (mode & S_IRWXU) != S_IRWXU)
    ::chmod(sys::proc_path(folder.get()).c_str(), (mode & ALLPERMS) | S_IRWXU);
  return folder;
}

}  // namespace

Report::Report(const plan::PartialPlan& plan) : session_(plan.session) {
  const std::string typed = sys::join_path(host::current_directory(), plan.request.report);
  const sys::Resolved file = locate(typed, plan.paths);
  path_ = file.real;
  try {
    if (is_stream(file)) {
      stream_ = sys::own(::open(typed.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY), "open");
      return;
    }
    // Try a real write, since permission bits do not tell whether it will work, least of all for
    // root.
    const sys::Fd folder = sys::open_directory(sys::parent_of(path_));
    sys::replace_file(folder.get(), sys::name_of(path_), "\n");
    ::unlinkat(folder.get(), sys::name_of(path_).c_str(), 0);
  } catch (const sys::Error& error) {
    refuse(typed, sys::describe_errno(error.code()));
  }
}

void remove_earlier_report(const std::string& typed) {
  if (typed.empty()) return;
  const std::string path = sys::join_path(host::current_directory(), typed);
  const sys::Fd folder = sys::try_open(AT_FDCWD, sys::parent_of(path), O_PATH | O_DIRECTORY);
  const auto text = folder ? sys::read_file_at(folder.get(), sys::name_of(path)) : std::nullopt;
  if (text && text->starts_with("{\n  \"version\": ") &&
      text->find("\n  \"denied_hosts\": ") != std::string::npos)
    ::unlinkat(folder.get(), sys::name_of(path).c_str(), 0);
}

void Report::write(const Outcome& outcome, const host::HostPaths& paths) const {
  Json hosts = Json::array();
  for (const auto& refusal : outcome.refusals) hosts.push_back(refusal.target);
  const auto elapsed = std::chrono::steady_clock::now() - started_;
  const Json document = {
      {"version", kFormatVersion},
      {"session", session_},
      {"exit_code", outcome.exit_code()},
      {"signal", WIFSIGNALED(outcome.status) ? Json(WTERMSIG(outcome.status)) : Json()},
      {"duration_ms", std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count()},
      {"denied_hosts", hosts},
      {"held_paths", outcome.held_paths},
      {"limit_hit", outcome.limit_hit.empty() ? Json() : Json(outcome.limit_hit)},
      {"log_head", outcome.log_head.empty() ? Json() : Json(outcome.log_head)},
  };
  const std::string text = document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
  if (stream_) return sys::write_all(stream_.get(), text, "the report");

  const sys::Fd folder = reclaim_folder(sys::parent_of(path_), paths);
  const std::string name = sys::name_of(path_);
  // Removed first, so that a failure to write leaves no report rather than the command's.
  if (::unlinkat(folder.get(), name.c_str(), 0) != 0) sys::clear_name(folder.get(), name);
  sys::replace_file(folder.get(), name, text, 0666);
}

}  // namespace jail::supervisor
