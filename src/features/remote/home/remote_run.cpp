#include "features/remote/home/remote_run.h"

#include <fcntl.h>

#include <algorithm>

#include "host/state.h"
#include "sys/files.h"

namespace jail::remote {
namespace {

std::string remote_runs_folder(const host::User& user) {
  return sys::resolve(user.state).real + "/remote";
}

}  // namespace

void RemoteRun::save(const host::User& user) {
  changes::undo::Encoder encoder(kKind);
  encoder(*this);
  sys::replace_file(host::open_state(user, remote_runs_folder(user)).get(), label.session,
                    encoder.bytes());
}

void RemoteRun::remove(const host::User& user) const {
  ::unlink((remote_runs_folder(user) + "/" + label.session).c_str());
}

std::vector<RemoteRun> RemoteRun::list(const host::User& user) {
  std::vector<RemoteRun> runs;
  for (const auto& entry : sys::list_directory(AT_FDCWD, remote_runs_folder(user))) {
    const std::string path = remote_runs_folder(user) + "/" + entry.name;
    const sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY);
    if (!file || entry.name.find_first_not_of("0123456789abcdef") != std::string::npos) continue;
    const std::string bytes = sys::read_all(file.get(), path, SIZE_MAX);
    changes::undo::Decoder(kKind, bytes, path)(runs.emplace_back());
  }
  std::ranges::sort(runs, {}, [](const RemoteRun& run) { return run.label.started; });
  return runs;
}

}  // namespace jail::remote
