#include "features/containers/socket_watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>

#include <array>

#include "features/containers/closed_files.h"
#include "features/containers/netlink.h"
#include "features/containers/view_watch.h"
#include "features/secret_files/live_sockets.h"
#include "sys/format.h"
#include "sys/path.h"
#include "sys/signals.h"

namespace jail::containers {
namespace {

/// bind(2) makes the file before the socket can be found through it.
constexpr std::chrono::seconds kTimeToBind{2};

}  // namespace

SocketWatch::SocketWatch(const EngineBuilt& engine, EngineFiles files, sys::Fd diag,
                         std::function<void(std::string)> on_killed)
    : engine_(engine), files_(std::move(files)), diag_(std::move(diag)) {
  const sys::AllSignalsBlocked blocked;
  thread_ = std::thread([this, tell = std::move(on_killed)] {
    std::string path;
    try {
      path = follow();
    } catch (const std::exception& error) {
      path = sys::format("sockets that jail could not check ({})", error.what());
    }
    if (path.empty()) return;
    signal_engine(engine_, SIGKILL);
    tell(std::move(path));
  });
}

SocketWatch::~SocketWatch() {
  stop_.write.reset();
  thread_.join();
}

void SocketWatch::filter(const std::string& path, std::vector<sys::Entry>& entries) {
  std::erase_if(entries, [&](const sys::Entry& entry) {
    if (entry.type != DT_DIR) return entry.type != DT_SOCK;
    return !is_searched(files_, sys::join_path(path, entry.name));
  });
}

void SocketWatch::visit(const std::string& path) { new_files_[path] = Clock::now(); }

std::string SocketWatch::follow() {
  constexpr int kIdleInterval = 200;  // Milliseconds, for the folders that can have no watch.
  constexpr int kBindInterval = 5;
  for (const auto& root : files_.searched) folders_.add_root(root, 0);
  for (;;) {
    std::array<pollfd, 2> inputs = {{{stop_.read.get(), POLLIN, 0}, {folders_.fd(), POLLIN, 0}}};
    const int interval = new_files_.empty() ? kIdleInterval : kBindInterval;
    ::poll(inputs.data(), inputs.size(), folders_.due() <= Clock::now() ? 0 : interval);
    if (inputs[0].revents != 0) return "";
    for (const auto& event : folders_.read_events()) {
      if (event.is_folder && is_searched(files_, event.path)) folders_.add_new(event.path, true);
      if (!event.is_folder && (event.is_created || event.is_moved_in)) visit(event.path);
    }
    folders_.work();
    if (std::string path = judge_new_files(); !path.empty()) return path;
  }
}

std::string SocketWatch::judge_new_files() {
  for (const auto& [path, seen] : std::exchange(new_files_, {})) {
    const sys::Fd file = sys::try_open(engine_.root.get(), path.substr(1), O_PATH | O_NOFOLLOW);
    if (!file || !S_ISSOCK(sys::stat_of(file.get()).st_mode)) continue;
    if (!secret_files::is_bound(file.get())) {
      if (Clock::now() < seen + kTimeToBind) new_files_[path] = seen;
      continue;
    }
    // The command may have closed its own meanwhile.
    if (!has_unix_socket(diag_.get(), file.get()) && secret_files::is_bound(file.get()))
      return path;
  }
  return "";
}

}  // namespace jail::containers
