#include "features/system_layer/packages.h"

#include <fcntl.h>

#include <set>

#include "sys/files.h"
#include "sys/format.h"

namespace jail::system_layer {
namespace {

constexpr size_t kMaxPackageSize = 255;

template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    visit(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

/// Calls `visit` with the fields of each paragraph, less their continuation lines.
template <class Visit>
void for_each_paragraph(std::string_view text, Visit visit) {
  std::map<std::string_view, std::string_view> fields;
  const auto end = [&] {
    if (!fields.empty()) visit(fields);
    fields.clear();
  };
  for_each_line(text, [&](std::string_view line) {
    if (line.empty()) return end();
    const size_t colon = line.front() == ' ' ? std::string_view::npos : line.find(':');
    if (colon != std::string_view::npos)
      fields[line.substr(0, colon)] = sys::trim(line.substr(colon + 1));
  });
  end();
}

std::set<std::string> automatic_packages(int root) {
  std::set<std::string> names;
  const std::string text = sys::read_file_at(root, "var/lib/apt/extended_states").value_or("");
  for_each_paragraph(text, [&](auto& fields) {
    if (fields["Auto-Installed"] == "1") names.emplace(fields["Package"]);
  });
  return names;
}

}  // namespace

std::string bare_name(const std::string& name) { return name.substr(0, name.find(':')); }

bool is_package(std::string_view word) {
  constexpr std::string_view kFirst = "abcdefghijklmnopqrstuvwxyz0123456789";
  const auto consists_of = [&](std::string_view text, std::string_view more) {
    return !text.empty() && kFirst.find(text.front()) != std::string_view::npos &&
           text.find_first_not_of(std::string(kFirst).append(more)) == std::string_view::npos;
  };
  const size_t mark = word.find_first_of(":=");
  const std::string_view name = word.substr(0, mark);
  // To apt, a "-" at the end asks for removal.
  if (word.size() > kMaxPackageSize || !consists_of(name, "+-.") || word.ends_with('-'))
    return false;
  return mark == std::string_view::npos ||
         consists_of(word.substr(mark + 1),
                     word[mark] == ':' ? "-" : "+-.:~ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

std::map<std::string, Installed> parse_status(std::string_view text) {
  std::map<std::string, Installed> packages;
  for_each_paragraph(text, [&](auto& fields) {
    const std::string_view state = fields["Status"];
    const std::string name(fields["Package"]);
    const std::string key = name + ":" + std::string(fields["Architecture"]);
    Installed package{std::string(fields["Version"])};
    const bool is_there = !state.ends_with(" not-installed") && !state.ends_with(" config-files");
    if (!is_there || !is_package(key) || !is_package(name + "=" + package.version)) return;
    for (const auto& entry : sys::split(fields["Provides"], ',')) {
      const sys::Strings words = sys::split(entry, ' ');
      if (!words.empty() && is_package(words[0])) package.provides.push_back(words[0]);
    }
    packages[key] = std::move(package);
  });
  return packages;
}

bool has_unfinished_package(std::string_view text) {
  bool found = false;
  for_each_line(text, [&](std::string_view line) {
    found |= line.starts_with("Status: ") && !line.ends_with(" ok installed") &&
             !line.ends_with(" ok not-installed") && !line.ends_with(" ok config-files");
  });
  return found;
}

void record_packages(int generation, int root) {
  const auto status = sys::read_file_at(root, kDpkgStatus);
  std::optional<std::string> beneath = sys::read_file_at(generation, "beneath");
  if (!status && beneath) return;  // The list is what a broken layer is rebuilt from.
  const auto now = parse_status(status.value_or(""));
  if (!beneath) {
    beneath.emplace();
    for (const auto& [name, package] : now) *beneath += name + " " + package.version + "\n";
    sys::replace_file(generation, "beneath", *beneath);
  }
  std::map<std::string, std::string> before;
  for_each_line(*beneath, [&](std::string_view line) {
    before.emplace(line.substr(0, line.find(' ')), line.substr(line.find(' ') + 1));
  });

  const std::set<std::string> automatic = automatic_packages(root);
  std::string names = "\n";
  std::string changes;
  for (const auto& [name, package] : now) {
    const std::string bare = bare_name(name);
    names += sys::format("{0}\n{1}\n{1}={2}\n", name, bare, package.version);
    for (const auto& provided : package.provides) names += provided + "\n";
    const auto old = before.extract(name);
    if (old && old.mapped() == package.version) continue;
    const char* state = old ? "upgraded" : automatic.contains(bare) ? "dependency" : "installed";
    changes += sys::format("{} {} {}\n", name, package.version, state);
  }
  for (const auto& [name, version] : before)
    changes += sys::format("{} {} removed\n", name, version);
  sys::replace_file(generation, "packages", changes);
  sys::replace_file(generation, "names", names);
}

std::vector<PackageChange> changed_packages(int generation) {
  std::vector<PackageChange> changes;
  for_each_line(sys::read_file_at(generation, "packages").value_or(""), [&](std::string_view line) {
    const sys::Strings words = sys::split(line, ' ');
    if (words.size() == 3) changes.push_back({words[0], words[1], words[2]});
  });
  return changes;
}

sys::Strings missing_packages(int generation, sys::Strings wanted) {
  if (wanted.empty()) return wanted;
  const std::string names = sys::read_file_at(generation, "names").value_or("");
  std::erase_if(wanted, [&](const std::string& name) {
    return names.find("\n" + name + "\n") != std::string::npos;
  });
  return wanted;
}

sys::Strings packaged_paths(const std::string& info, std::string_view prefix) {
  sys::Strings paths;
  const sys::Fd folder = sys::try_open(AT_FDCWD, info, O_PATH | O_DIRECTORY);
  if (!folder) return paths;
  for (const auto& entry : sys::list_directory(folder.get())) {
    if (!entry.name.ends_with(".list")) continue;
    for_each_line(sys::read_file_at(folder.get(), entry.name).value_or(""),
                  [&](std::string_view line) {
                    if (line.starts_with(prefix)) paths.emplace_back(line);
                  });
  }
  return paths;
}

}  // namespace jail::system_layer
