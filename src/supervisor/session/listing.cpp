#include "supervisor/session/listing.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "host/state.h"
#include "plan/saved_request.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/unix_socket.h"

namespace jail::supervisor {

bool reach_socket(int socket, int folder, const std::string& name, bool bind) {
  const std::string path = sys::proc_path(folder) + "/" + name;
  return (bind ? sys::bind_unix : sys::connect_unix)(socket, path) == 0;
}

Listing::Listing(const plan::PartialPlan& plan, bool detached)
    : user_(plan.user),
      id_(plan.session),
      record_{.name = plan.request.name, .project = plan.paths.project(), .detached = detached},
      kept_(is_wanted()) {
  // Create the state folder now, since the jail can hide it only if it exists.
  try {
    folder_ = host::open_state(plan.user, Registry::path_of(plan.user));
  } catch (const sys::Error&) {
    if (is_wanted()) throw;
  }
}

Listing::~Listing() { conclude(W_EXITCODE(kCannotStart, 0)); }

sys::Fd Listing::listen() const {
  sys::Fd socket =
      sys::own(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "make a socket");
  ::fchmod(socket.get(), 0600);  // The file gets the socket's mode.
  if (!reach_socket(socket.get(), folder_.get(), record_.id + kSocketSuffix, true) ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    sys::throw_errno("make the control socket in", Registry::path_of(user_));
  }
  return socket;
}

void Listing::write_record() {
  file_ = sys::open_at(folder_.get(), record_.id, O_WRONLY | O_CREAT | O_EXCL, 0600);
  struct flock lock {
    .l_type = F_WRLCK
  };
  sys::check(::fcntl(file_.get(), F_OFD_SETLK, &lock), "lock the session's record");
  sys::write_all(file_.get(), record_.opening(), "the session's record");
}

sys::Fd Listing::open(const plan::Plan& plan) try {
  if (!folder_) return {};
  plan::SavedRequest saved = plan::save_request(plan);
  record_.argv = std::move(saved.argv);
  record_.options = std::move(saved.options);
  record_.id = id_;
  record_.started = Record::now();
  const std::string& name = record_.name;
  const sys::Fd lock = name.empty() ? sys::Fd() : host::lock_directory(folder_.get());
  if (const auto holder = name.empty() ? std::nullopt : Registry(user_).by_name(name);
      holder && holder->state == Record::State::live) {
    throw sys::Error(
        sys::format("a session called {} is running", name),
        sys::format("choose another name, or: jail attach {0}    jail stop {0}", name));
  }
  sys::Fd socket = listen();
  write_record();
  if (name.empty()) return socket;
  ::unlinkat(folder_.get(), link_for(name).c_str(), 0);
  sys::check(::symlinkat(record_.id.c_str(), folder_.get(), link_for(name).c_str()),
             "record the name", name);
  return socket;
} catch (const sys::Error&) {
  if (is_wanted()) throw;
  return {};
}

sys::Fd Listing::create(const std::string& suffix) {
  keep();
  return sys::open_at(folder_.get(), record_.id + suffix, O_RDWR | O_CREAT | O_APPEND, 0600);
}

void Listing::conclude(int status) {
  if (std::exchange(concluded_, true) || record_.id.empty()) return;
  const std::string closing = Record::closing(status);
  if (file_) std::ignore = ::write(file_.get(), closing.data(), closing.size());
  ::unlinkat(folder_.get(), (record_.id + kSocketSuffix).c_str(), 0);
  if (!kept_) ::unlinkat(folder_.get(), record_.id.c_str(), 0);
  for (const auto& step : last_steps_) step(status);
}

}  // namespace jail::supervisor
