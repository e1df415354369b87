#include "features/toolchains/registry_question.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>

#include <array>
#include <chrono>
#include <csignal>
#include <ctime>

#include "features/toolchains/registries.h"
#include "host/program.h"
#include "host/search_path.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "sys/process.h"

namespace jail::toolchains {
namespace {

constexpr std::chrono::seconds kTimeout{20};
constexpr size_t kMaxAnswerSize = 4096;
// A shim hides which installation answers, so no list of files is sure to be complete.
constexpr time_t kAnswerLasts = 86400;
constexpr time_t kSilenceLasts = 60;

/// What a version manager's shim needs. Nothing that loads code, as NODE_OPTIONS does.
sys::Environment quiet_environment(const Toolchains& settings, const host::HostPaths& paths) {
  const sys::Environment& host = paths.user().environment;
  sys::Strings path = host::path_entries(paths.user());
  std::erase_if(path, [&](const auto& entry) { return paths.is_tainted(sys::resolve(entry)); });
  sys::Environment chosen = {{"PATH", sys::join(path, ":")}, {"COREPACK_ENABLE_NETWORK", "0"}};
  sys::Strings names = {"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"};
  for (const auto& layout : settings.layouts) names.push_back(layout.value.variable);
  for (const auto& name : names) {
    const std::string value = sys::value_of(host, name);
    if (value.starts_with('/') && !paths.is_tainted(sys::resolve(value))) chosen[name] = value;
  }
  return chosen;
}

/// A wrapper script may start anything on PATH. So a folder that holds a link into the project, as
/// `npm link` leaves, gives way to a folder beneath `scratch` with links to its other programs.
std::string without_planted_links(const std::string& path, const std::string& scratch,
                                  const host::HostPaths& paths) {
  sys::Strings folders = sys::split(path, ':');
  for (auto& folder : folders) {
    const std::string real = sys::resolve(folder).real;
    std::vector<sys::Entry> entries = sys::list_directory(AT_FDCWD, real);
    const auto is_planted = [&](const sys::Entry& entry) {
      return entry.type == DT_LNK &&
             paths.is_tainted(sys::resolve(sys::join_path(real, entry.name)));
    };
    if (std::erase_if(entries, is_planted) == 0) continue;
    folder = sys::join_path(scratch, sys::random_hex(4));
    sys::make_directories(folder);
    for (const auto& entry : entries) {
      const std::string link = sys::join_path(folder, entry.name);
      sys::check(::symlink(sys::join_path(real, entry.name).c_str(), link.c_str()), "make", link);
    }
  }
  return sys::join(folders, ":");
}

std::string output_of(const sys::Strings& argv, const sys::Environment& environment) {
  auto [input, childs_end] = sys::make_pipe();
  pid_t pid = 0;
  try {
    pid = sys::spawn({.program = argv[0],
                      .argv = argv,
                      .streams = {-1, childs_end.get(), -1},
                      .environment = sys::entries_of(environment)});
  } catch (const sys::Error&) {
    return "";
  }
  childs_end.reset();

  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + kTimeout;
  std::string output;
  ssize_t size = 1;
  while (size > 0 && output.size() < kMaxAnswerSize) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    pollfd ready{input.get(), POLLIN, 0};
    if (left <= 0 || sys::retry([&] { return ::poll(&ready, 1, static_cast<int>(left)); }) <= 0) {
      break;
    }
    std::array<char, kMaxAnswerSize> buffer;
    size = ::read(input.get(), buffer.data(), buffer.size());
    output.append(buffer.data(), std::max<ssize_t>(size, 0));
  }
  ::kill(-pid, SIGKILL);
  sys::wait_for(pid);
  return size == 0 ? output : "";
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
  host::User asker = paths.user();
  asker.environment = quiet_environment(settings, paths);
  sys::Strings argv = question.command;
  argv[0] = host::find_program(asker, argv[0], "/");
  if (!host::is_out_of_reach(argv[0], asker, paths)) return "";

  std::string stamp = stamp_of(argv[0]);
  for (const auto& file : question.watch) {
    const sys::Resolved path = sys::resolve(asker.expand(file, sys::parent_of(argv[0])));
    if (paths.is_tainted(path)) return "";
    stamp += " " + stamp_of(path.real);
  }
  stamp += "\n";

  // By its real folder, since fnm gives each shell a link of its own.
  const std::string name = sys::sha256_hex(sys::resolve(sys::parent_of(argv[0])).real + " " +
                                           sys::join(question.command, " "));
  const std::string folder = sys::resolve(asker.state).real + "/answers";
  const std::string file = sys::join_path(folder, name);
  const auto kept = sys::read_file_at(AT_FDCWD, file);
  if (const auto info = sys::stat_at(AT_FDCWD, file); info && kept && kept->starts_with(stamp)) {
    const time_t age = std::time(nullptr) - info->st_mtim.tv_sec;
    if (age < (*kept == stamp ? kSilenceLasts : kAnswerLasts)) return kept->substr(stamp.size());
  }

  const sys::Fd answers = host::open_state(asker, folder);
  const std::string scratch = "path-" + sys::random_hex(6);
  std::string& path = asker.environment["PATH"];
  path = without_planted_links(path, sys::join_path(folder, scratch), paths);
  std::string answer = without_credentials(sys::trim(output_of(argv, asker.environment)), "");
  sys::remove_tree(answers.get(), scratch);
  if (!answer.starts_with("http") || answer.find_first_of(" \n") != std::string::npos) answer = "";
  sys::replace_file(answers.get(), name, stamp + answer);
  return answer;
}

}  // namespace jail::toolchains
