#include "features/home/seed.h"

#include <fcntl.h>
#include <sys/fsuid.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/home/seed_filter.h"
#include "host/document.h"
#include "host/state.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"

namespace jail::home {
namespace {

constexpr const char* kStampFile = "seeded.json";

host::Json object_or_empty(host::Json value) {
  return value.is_object() ? std::move(value) : host::Json::object();
}

class Seeder {
 public:
  Seeder(const Replacements& replaced, const host::HostPaths& paths, const host::HideRules& hide,
         int home, host::Json stamps, host::Ids owner)
      : replaced_(replaced),
        paths_(paths),
        hide_(hide),
        home_(home),
        owner_(owner),
        stamps_(std::move(stamps)) {}

  void copy(const std::string& written) {
    if (const auto source = source_of(written)) copy_tree(*source, written.substr(2));
  }

  /// Merges a settings file. Keys that changed on the host are carried over, and keys that changed
  /// only in the jail stay.
  void merge(const policy::JsonSeed& seed) {
    const std::string path = seed.path.substr(2);
    const auto source = source_of(seed.path);
    const host::Json host =
        select_settings(source ? host::read_document(path, *source) : host::Json(), seed,
                        paths_.project(), replaced_);
    const auto text = sys::read_file_at(home_, path);
    const host::Json before = text ? host::parse_document(path, *text) : host::Json();

    host::Json after = host::to_json(seed.defaults);
    after.merge_patch(object_or_empty(before));
    carry_over(before.is_object() ? stamps_.value(path, host::Json()) : host::Json(), host, after);
    after.merge_patch(host::to_json(seed.set));
    stamps_[path] = host;
    if (after != before && (!after.empty() || before.is_object())) {
      write(path, host::print_document(path, after), 0600);
    }
  }

  /// Writes a file that jail generates. Edits made in the jail stay until the generated content
  /// changes. An empty file is written only to replace an earlier one.
  void make(const policy::MadeFile& file) {
    const std::string path = file.path.substr(2);
    const std::string stamp = sys::sha256_hex(file.content);
    if (file.content.empty() && !stamps_.contains(path)) return;
    if (stamps_.value(path, host::Json()) == stamp && sys::stat_at(home_, path)) return;
    write(path, file.content, 0600);
    stamps_[path] = stamp;
  }

  const host::Json& stamps() const { return stamps_; }

 private:
  static void carry_over(const host::Json& old_host, const host::Json& host, host::Json& inside) {
    const host::Json old = object_or_empty(old_host);
    for (const auto& [key, value] : old.items()) {
      if (host.contains(key) || !inside.contains(key)) continue;
      const bool nested = value.is_object() && inside[key].is_object();
      if (nested) carry_over(value, host::Json::object(), inside[key]);
      if (!nested || inside[key].empty()) inside.erase(key);
    }
    for (const auto& [key, value] : host.items()) {
      if (value.is_object() && inside[key].is_object()) {
        carry_over(old.value(key, host::Json()), value, inside[key]);
      } else if (!old.contains(key) || old[key] != value || inside[key].is_null()) {
        inside[key] = value;
      }
    }
  }

  std::optional<std::string> source_of(const std::string& written) const {
    const sys::Resolved source = paths_.host_copy(written);
    const bool usable = source.exists() && paths_.planted_link(source) == nullptr &&
                        hide_.reason(source.real, source.is_directory()) == nullptr;
    return usable ? std::optional(source.real) : std::nullopt;
  }

  /// Links within a seeded folder are left out: they could lead to anything of the user's.
  void copy_tree(const std::string& source, const std::string& path) {
    const auto info = sys::stat_at(AT_FDCWD, source);
    if (!info || hide_.reason(source, S_ISDIR(info->st_mode)) != nullptr) return;
    if (S_ISDIR(info->st_mode)) {
      for (const auto& entry : sys::list_directory(AT_FDCWD, source)) {
        copy_tree(sys::join_path(source, entry.name), sys::join_path(path, entry.name));
      }
    } else if (S_ISREG(info->st_mode)) {
      const std::string stamp = sys::format("{} {} {}.{}", info->st_ino, info->st_size,
                                            info->st_mtim.tv_sec, info->st_mtim.tv_nsec);
      const std::string key = sys::printable(path);
      if (stamps_.value(key, host::Json()) == stamp && sys::stat_at(home_, path)) return;
      const sys::Fd file = sys::open_at(AT_FDCWD, source, O_RDONLY | O_NONBLOCK);
      write(path, without_secrets(sys::read_all(file.get(), source), replaced_),
            (info->st_mode & 0755) | 0600);
      stamps_[key] = stamp;
    }
  }

  void write(const std::string& path, const std::string& content, mode_t mode) const {
    const AsOwner as_owner(owner_);
    const sys::Fd folder = sys::make_directories_at(home_, sys::parent_of(path));
    const std::string name = sys::name_of(path);
    if (const auto there = sys::stat_at(folder.get(), name); there && S_ISDIR(there->st_mode)) {
      sys::clear_name(folder.get(), name);
    }
    sys::replace_file(folder.get(), name, content, mode);
  }

  /// Sets the filesystem uid and gid while it exists, so that the command owns the new files when
  /// root runs it as the project's owner.
  struct AsOwner {
    explicit AsOwner(host::Ids ids) { become(ids); }
    ~AsOwner() { become({::geteuid(), ::getegid()}); }
    static void become(host::Ids ids) {
      ::setfsuid(ids.uid);
      ::setfsgid(ids.gid);
    }
  };

  const Replacements& replaced_;
  const host::HostPaths& paths_;
  const host::HideRules& hide_;
  int home_;
  host::Ids owner_;
  host::Json stamps_;
};

}  // namespace

void seed_home(const policy::Home& rules, const plan::Plan& plan, int home, int stamps) {
  if (rules.seed.empty() && rules.json.empty() && rules.made.empty()) return;
  const sys::Fd lock = stamps < 0 ? sys::Fd() : host::lock_directory(stamps);
  const host::Json before =
      object_or_empty(host::parse_loose_json(sys::read_file_at(stamps, kStampFile).value_or("")));
  Replacements replaced;
  for (const auto& secret : plan.total.secrets) {
    if (!secret.placeholder.empty()) replaced.push_back({secret.value, secret.placeholder});
  }
  // Longest first: if one secret is part of another, replacing it first would leave the rest of the
  // longer one.
  std::ranges::stable_sort(replaced, std::greater(), [](auto& entry) { return entry.name.size(); });
  Seeder seeder(replaced, plan.paths, plan.hide, home, before, plan.facts.host_ids);
  const auto attempt = [](const policy::Origin& origin, const auto& step) {
    try {
      step();
    } catch (const sys::Error& error) {
      origin.fail(sys::format("cannot seed the private home: {}", error.what()),
                  "show large files with home.show; start afresh with --ephemeral");
    }
  };
  for (const auto& path : rules.seed) attempt(path.origin, [&] { seeder.copy(path.value); });
  for (const auto& file : rules.json) attempt(file.origin, [&] { seeder.merge(file.value); });
  for (const auto& file : rules.made) attempt(file.origin, [&] { seeder.make(file.value); });
  if (stamps >= 0 && seeder.stamps() != before) {
    sys::replace_file(stamps, kStampFile, host::print_document(kStampFile, seeder.stamps()));
  }
}

}  // namespace jail::home
