#include "features/toolchains/registry_question.h"

#include <fcntl.h>

#include <chrono>
#include <ctime>

#include "features/toolchains/registry_urls.h"
#include "host/exec.h"
#include "host/org_files.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::toolchains {
namespace {

constexpr std::chrono::seconds kTimeout{20};
constexpr size_t kMaxAnswerSize = 4096;
// How long an answer, or the lack of one, is cached, in seconds. They have to expire: a version
// manager's shim hides which installation answers, so no list of files to watch is sure to be
// complete.
constexpr time_t kAnswerCacheSeconds = 86400;
constexpr time_t kNoAnswerCacheSeconds = 60;

/// The tool, with only the variables that a version manager's shim needs. Any other could change
/// the answer that is kept. Empty if it is missing or refused.
std::optional<host::HostProgram> find_tool(const Question& question, const Toolchains& settings,
                                           const host::HostPaths& paths) try {
  sys::Environment chosen = {{"COREPACK_ENABLE_NETWORK", "0"}};
  sys::Strings names = {"PATH", "HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"};
  for (const auto& layout : settings.layouts) names.push_back(layout.value.variable);
  for (const auto& name : names) {
    const std::string value = sys::value_of(paths.user().environment, name);
    if (value.starts_with('/') || name == "PATH") chosen[name] = value;
  }
  return host::HostProgram::find(question.command, paths, chosen);
} catch (const sys::Error& error) {
  if (error.code() != 0) throw;
  return {};
}

/// "" if the tool fails, or prints anything but a URL.
std::string answer_of(const host::HostProgram& tool) try {
  std::string answer = without_credentials(sys::trim(tool.output({.timeout = kTimeout})), "");
  const bool is_url = answer.starts_with("http") && answer.size() < kMaxAnswerSize &&
                      answer.find_first_of(" \n") == std::string::npos;
  return is_url ? answer : "";
} catch (const sys::Error& error) {
  if (error.code() == EINTR) throw;
  return "";
}

std::string stamp_of(const std::string& path) {
  struct stat info {};
  if (::stat(path.c_str(), &info) != 0) return "none";
  return sys::format("{} {} {}.{}", info.st_ino, info.st_size, info.st_ctim.tv_sec,
                     info.st_ctim.tv_nsec);
}

}  // namespace

std::string ask_tool(const Question& question, const Toolchains& settings,
                     const host::HostPaths& paths) {
  const auto tool = find_tool(question, settings, paths);
  if (!tool) return "";

  std::string stamp = stamp_of(tool->path());
  for (const auto& file : question.watch) {
    const sys::Resolved path =
        sys::resolve(paths.user().expand(file, sys::parent_of(tool->path())));
    if (paths.is_tainted(path)) return "";
    stamp += " " + stamp_of(path.real);
  }
  stamp += "\n";

  // The cache key has the program's real folder, since fnm gives each shell a symlink of its own.
  const std::string name = sys::sha256_hex(sys::resolve(sys::parent_of(tool->path())).real + " " +
                                           sys::join(question.command, " "));
  const std::string folder = sys::resolve(paths.user().state).real + "/answers";
  const std::string file = sys::join_path(folder, name);
  const auto kept = sys::read_file_at(AT_FDCWD, file);
  if (const auto info = sys::stat_at(AT_FDCWD, file); info && kept && kept->starts_with(stamp)) {
    const time_t age = std::time(nullptr) - info->st_mtim.tv_sec;
    if (age < (*kept == stamp ? kNoAnswerCacheSeconds : kAnswerCacheSeconds))
      return kept->substr(stamp.size());
  }

  if (host::is_trying_org_policy()) return "";
  const sys::Fd answers = host::open_state(paths.user(), folder);
  std::string answer = answer_of(*tool);
  sys::replace_file(answers.get(), name, stamp + answer);
  return answer;
}

}  // namespace jail::toolchains
