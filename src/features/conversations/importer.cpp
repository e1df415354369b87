#include "features/conversations/importer.h"

#include <fcntl.h>

#include "features/credentials/key_ring.h"
#include "host/command_user.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::conversations {

Importer::Importer(const supervisor::RunContext& context, const Folders& folders,
                   const Location& location, Stamps& stamps, sys::Strings& left_out)
    : context_(context),
      plan_(context.plan),
      folders_(folders),
      location_(location),
      home_(context.home),
      stamps_(stamps),
      left_out_(left_out),
      host_path_(folders.on_host(location)),
      host_(sys::try_open(AT_FDCWD, host_path_, O_RDONLY | O_DIRECTORY)),
      inside_(folders.inside(location, home_)) {}

std::vector<FoundFile> Importer::regular_files(const std::string& pattern) const {
  std::vector<FoundFile> files;
  if (host_) files = find_files(host_.get(), pattern);
  std::erase_if(files, [&](const FoundFile& file) {
    return !S_ISREG(file.info.st_mode) || folders_.is_hidden(host_path_ + "/" + file.name);
  });
  return files;
}

bool Importer::is_current(const FoundFile& file) const {
  const auto stamp = stamps_.all().find(inside_path(file));
  return stamp != stamps_.all().end() && stamp->second.version == version_of(file.info);
}

void Importer::attempt(const char* kind, const FoundFile& file,
                       const std::function<void()>& step) try {
  step();
} catch (const sys::Error& error) {
  left_out_.push_back(
      sys::format("{} {}: {}", kind, plan_.user.show(host_path_ + "/" + file.name), error.what()));
}

const Masker& Importer::masker() {
  if (masker_) return *masker_;
  const auto* broker = context_.find<credentials::RunningCredentials>();
  return masker_.emplace(plan_, broker != nullptr ? broker->values() : std::vector<plan::Secret>());
}

void Importer::replace(const FoundFile& file, const std::function<void(int)>& fill) {
  const host::AsCommandUser as_command(plan_.facts.host_ids);
  folders_.mark(location_, sys::make_directories_at(home_, inside_, 0700).get());
  const sys::Fd folder = sys::make_directories_at(home_, sys::parent_of(inside_path(file)), 0700);
  const std::string temporary = ".jail-" + sys::random_hex(8);
  const sys::Fd copy = sys::open_at(folder.get(), temporary, O_RDWR | O_CREAT | O_EXCL, 0600);
  try {
    fill(copy.get());
    keep_times(file, copy.get());
    sys::check(
        ::renameat(folder.get(), temporary.c_str(), folder.get(), sys::name_of(file.name).c_str()),
        "replace", "the copy");
  } catch (const sys::Error&) {
    ::unlinkat(folder.get(), temporary.c_str(), 0);
    throw;
  }
}

void Importer::keep_times(const FoundFile& file, int copy) {
  const timespec times[] = {file.info.st_atim, file.info.st_mtim};
  ::futimens(copy, times);
}

}  // namespace jail::conversations
