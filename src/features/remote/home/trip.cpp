#include "features/remote/home/trip.h"

#include <fcntl.h>

#include <algorithm>

#include "host/state.h"
#include "sys/files.h"

namespace jail::remote {
namespace {

std::string trips_folder(const host::User& user) {
  return sys::resolve(user.state).real + "/remote";
}

}  // namespace

void Trip::save(const host::User& user) {
  changes::undo::Encoder encoder(kKind);
  encoder(*this);
  sys::replace_file(host::open_state(user, trips_folder(user)).get(), label.session,
                    encoder.bytes());
}

void Trip::remove(const host::User& user) const {
  ::unlink((trips_folder(user) + "/" + label.session).c_str());
}

std::vector<Trip> Trip::list(const host::User& user) {
  std::vector<Trip> trips;
  for (const auto& entry : sys::list_directory(AT_FDCWD, trips_folder(user))) {
    const std::string path = trips_folder(user) + "/" + entry.name;
    const sys::Fd file = sys::try_open(AT_FDCWD, path, O_RDONLY);
    if (!file || entry.name.find_first_not_of("0123456789abcdef") != std::string::npos) continue;
    const std::string bytes = sys::read_all(file.get(), path, SIZE_MAX);
    changes::undo::Decoder(kKind, bytes, path)(trips.emplace_back());
  }
  std::ranges::sort(trips, {}, [](const Trip& trip) { return trip.label.started; });
  return trips;
}

}  // namespace jail::remote
