#include "features/home/seed.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "features/home/pins.h"
#include "features/home/seed_sources.h"
#include "host/command_user.h"
#include "host/document.h"
#include "host/loose_json.h"
#include "host/state.h"
#include "sys/append.h"
#include "sys/codec.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"
#include "sys/path.h"
#include "terminal/messages.h"

namespace jail::home {
namespace {

constexpr const char* kStampFile = "seeded.json";
/// Format 1 had no number. It held the merged values themselves, and its homes held real keys.
constexpr int kStampFormat = 2;

host::Json object_or_empty(host::Json value) {
  return value.is_object() ? std::move(value) : host::Json::object();
}

/// A fingerprint that tells later whether a value has changed: tables keep their keys, and every
/// other value becomes its SHA-256.
host::Json stamp_of(const host::Json& value) {
  if (!value.is_object())
    return sys::sha256_hex(value.dump(-1, ' ', false, host::Json::error_handler_t::replace));
  host::Json stamp = host::Json::object();
  for (const auto& [key, member] : value.items()) stamp[key] = stamp_of(member);
  return stamp;
}

class Seeder {
 public:
  /// `stamps` is the content of the file of stamps, in either format.
  Seeder(const plan::Plan& plan, int home, host::Json stamps)
      : plan_(plan), filter_(plan), home_(home), stamps_(object_or_empty(std::move(stamps))) {
    const host::Json format = stamps_.value("format", host::Json());
    upgrades_ = !format.is_number();
    if (!upgrades_ && format != kStampFormat) {
      throw sys::Error("the private home was set up by a later version of jail",
                       "upgrade jail, or start afresh with --ephemeral");
    }
    if (!upgrades_) {
      stamps_ = object_or_empty(stamps_["files"]);
      return;
    }
    for (const auto& [path, stamp] : stamps_.items()) {
      if (!stamp.is_object()) continue;
      earlier_[path] = filter_.document(stamp, path);
      stamp = stamp_of(stamp);
    }
  }

  void copy(const std::string& source, const std::string& path, const struct stat& info) {
    const std::string version = sys::format("{} {} {}.{}", info.st_ino, info.st_size,
                                            info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
    const auto& filtered = plan_.found<Seeds>().filtered;
    const std::string stamp =
        filtered.contains(source) ? version + " " + filtered.at(source) : version;
    const std::string key = sys::printable(path);
    const host::Json last = stamps_.value(key, host::Json());
    const bool is_intact = last.is_string() && holds_pins(source, path);
    if (is_intact && last == stamp && sys::stat_at(home_, path)) return;
    // If only the filter has changed, the command's edits to its copy stay, and are filtered.
    const auto inside =
        is_intact && last == version ? sys::read_file_at(home_, path) : std::nullopt;
    const auto content = inside ? filter_.file(source, *inside) : filtered_copy(source, filter_);
    if (content || sys::stat_at(home_, path))
      write(path, content.value_or(""), (info.st_mode & 0755) | 0600);
    stamps_[key] = stamp;
  }

  /// Merges a settings file. Keys that changed on the host are carried over, and keys that changed
  /// only in the jail stay. If the user's file cannot be parsed, the values from the last start
  /// stay too.
  void merge(const policy::JsonSeed& seed, const SeededDocument& seeded) {
    const host::Json* host = seeded.values.get();
    const std::string path = seed.path.substr(2);
    if (host == nullptr && earlier_.contains(path)) host = &earlier_[path];
    const auto text = sys::read_file_at(home_, path);
    const host::Json before = text ? host::parse_document(path, *text) : host::Json();

    host::Json after = host::to_json(seed.defaults);
    after.merge_patch(object_or_empty(before));
    if (host != nullptr) {
      carry_over(before.is_object() ? stamps_.value(path, host::Json()) : host::Json(), *host,
                 after);
      stamps_[path] = stamp_of(*host);
    }
    if (seeded.managed) after.merge_patch(*seeded.managed);
    after.merge_patch(host::to_json(seed.set));
    if (host != nullptr) restore_pins(seed, seeded, *host, after);
    const bool differs = before.is_object() ? after != before : !after.empty();
    if (!seeded.text.empty()) {
      const std::string ordered = host::print_json_like(after, seeded.text);
      if (differs || (text && ordered != host::print_json_like(after, *text)))
        write(path, ordered, 0600);
    } else if (differs) {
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

  /// Agents copy their settings and variables into backups, shell snapshots and transcripts. In a
  /// home that once got real keys, this replaces those in the folders of `seeds`.
  void remove_earlier_keys(const policy::List<policy::JsonSeed>& seeds) {
    if (!upgrades_) return;
    std::vector<plan::Secret> secrets = plan_.total.secrets;
    sys::append(secrets, filter_.secrets());
    // A password such as "postgres" is also an ordinary word.
    std::erase_if(secrets,
                  [](auto& secret) { return !agent_settings::is_distinctive(secret.value); });
    std::ranges::stable_sort(secrets, std::greater(), [](auto& one) { return one.value.size(); });
    sys::Strings folders;
    sys::Strings names;
    for (const auto& [seed, origin] : seeds) {
      const std::string folder = "." + sys::parent_of(seed.path).substr(1);
      if (!sys::contains(folders, folder)) folders.push_back(folder);
      names.push_back(sys::name_of(seed.path));
    }
    for (const auto& folder : folders) scrub(folder, secrets, names);
  }

  host::Json stamps() const { return {{"format", kStampFormat}, {"files", stamps_}}; }

 private:
  /// False if a run has changed its copy of a pinned file.
  bool holds_pins(const std::string& source, const std::string& path) {
    return std::ranges::all_of(plan_.settings<Pins>().list, [&](const auto& pin) {
      return !sys::is_within("~/" + path, pin.value.path) ||
             may_stay(pin.value, path, filtered_copy(source, filter_).value_or(""),
                      sys::read_file_at(home_, path).value_or(""));
    });
  }

  void restore_pins(const policy::JsonSeed& seed, const SeededDocument& seeded,
                    const host::Json& host, host::Json& inside) const {
    for (const auto& [pin, origin] : plan_.settings<Pins>().list) {
      if (pin.path != seed.path) continue;
      host::Json wanted = host::to_json(seed.defaults);
      wanted.update(host, /*merge_objects=*/true);
      if (seeded.managed) wanted.merge_patch(*seeded.managed);
      wanted.merge_patch(host::to_json(seed.set));
      const sys::Strings changed = restore_keys(pin, wanted, inside);
      if (changed.empty() || plan_.is_quiet()) continue;
      terminal::print_notice(terminal::Tone::notice,
                             sys::format("put back your settings in the jail's copy of {}, which "
                                         "an earlier run had changed: {}",
                                         seed.path, terminal::abridged_list(changed)),
                             {"these can lift your restrictions, so change them outside the jail"});
    }
  }

  static void carry_over(const host::Json& stamps, const host::Json& host, host::Json& inside) {
    const host::Json old = object_or_empty(stamps);
    for (const auto& [key, value] : old.items()) {
      if (host.contains(key) || !inside.contains(key)) continue;
      const bool nested = value.is_object() && inside[key].is_object();
      if (nested) carry_over(value, host::Json::object(), inside[key]);
      if (!nested || inside[key].empty()) inside.erase(key);
    }
    for (const auto& [key, value] : host.items()) {
      if (value.is_object() && inside[key].is_object()) {
        carry_over(old.value(key, host::Json()), value, inside[key]);
      } else if (!old.contains(key) || old[key] != stamp_of(value) || inside[key].is_null()) {
        inside[key] = value;
      }
    }
  }

  /// `names` are those of the settings files, with which the names of their backups start.
  void scrub(const std::string& folder, const std::vector<plan::Secret>& secrets,
             const sys::Strings& names) {
    for (const auto& entry : sys::list_directory(home_, folder)) {
      const std::string path = sys::join_path(folder, entry.name);
      const auto info = sys::stat_at(home_, path);
      if (info && S_ISDIR(info->st_mode) && folder != "." && entry.name != "node_modules")
        scrub(path, secrets, names);
      const auto original = std::ranges::find_if(
          names, [&](const std::string& name) { return entry.name.starts_with(name + "."); });
      if (!info || !S_ISREG(info->st_mode) || (secrets.empty() && original == names.end()))
        continue;
      const auto before = sys::read_file_at(home_, path);
      if (!before || before->find('\0') != std::string::npos) continue;
      std::string text =
          original == names.end() ? *before : filter_.file(*original, *before).value_or("");
      for (const auto& [name, value, placeholder] : secrets) {
        text = sys::replace_all(std::move(text), value,
                                placeholder.empty() ? agent_settings::kLeftOutMark : placeholder);
      }
      if (text == *before) continue;
      write(path.substr(2), text, info->st_mode & 0777);
      // Agents order their conversations by this time.
      const timespec times[] = {info->st_atim, info->st_mtim};
      if (const sys::Fd file = sys::try_open(home_, path, O_RDONLY | O_NONBLOCK))
        ::futimens(file.get(), times);
    }
  }

  void write(const std::string& path, const std::string& content, mode_t mode) const {
    const host::AsCommandUser as_command(plan_.facts.host_ids);
    const sys::Fd folder = sys::make_directories_at(home_, sys::parent_of(path));
    const std::string name = sys::name_of(path);
    if (const auto there = sys::stat_at(folder.get(), name); there && S_ISDIR(there->st_mode)) {
      sys::clear_name(folder.get(), name);
    }
    sys::replace_file(folder.get(), name, content, mode);
  }

  const plan::Plan& plan_;
  agent_settings::SettingsFilter filter_;
  int home_;
  host::Json stamps_;
  bool upgrades_ = false;  ///< The stamps were missing, or of format 1.
  /// The documents that stamps of format 1 held, without their secrets.
  std::map<std::string, host::Json> earlier_;
};

}  // namespace

void seed_home(const policy::Home& rules, const plan::Plan& plan, int home, int stamps) {
  if (rules.seed.empty() && rules.json.empty() && rules.made.empty()) return;
  const sys::Fd lock = stamps < 0 ? sys::Fd() : host::lock_directory(stamps);
  const host::Json before =
      host::parse_loose_json(sys::read_file_at(stamps, kStampFile).value_or("{}"));
  Seeder seeder(plan, home, before);
  for (const auto& path : rules.seed) {
    attempt_seeding(path.origin, [&] {
      for_each_seeded_file(plan, path.value, std::bind_front(&Seeder::copy, &seeder));
    });
  }
  for (size_t index = 0; index < rules.json.size(); ++index) {
    const auto& seed = rules.json[index];
    attempt_seeding(seed.origin,
                    [&] { seeder.merge(seed.value, plan.found<Seeds>().documents.at(index)); });
  }
  for (const auto& file : rules.made)
    attempt_seeding(file.origin, [&] { seeder.make(file.value); });
  if (stamps < 0) return;
  seeder.remove_earlier_keys(rules.json);
  if (const host::Json after = seeder.stamps(); !before.is_object() || after != before)
    sys::replace_file(stamps, kStampFile, host::print_document(kStampFile, after));
}

}  // namespace jail::home
