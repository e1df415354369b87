// `jail profiles`: lists, shows, checks and imports profiles. It starts no jail. A profile's text
// may be untrusted, so `list` and `show` escape what they print.
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/parser.h"
#include "features/profiles/commands.h"
#include "features/profiles/import.h"
#include "plan/read_policy.h"
#include "policy/layers.h"
#include "sys/exit_code.h"
#include "sys/files.h"
#include "sys/format.h"
#include "terminal/messages.h"

namespace jail::profiles {
namespace {

cli::Json describe(const policy::Profile& profile) {
  cli::Json about = {{"name", profile.name},
                     {"source", profile.file.empty() ? "built-in" : profile.file},
                     {"description", ""},
                     {"commands", cli::Json::array()}};
  try {
    const auto items = profile.items();
    about["description"] = sys::join(policy::values_of(items, "description"), "");
    about["commands"] = policy::values_of(items, "command.names");
  } catch (const sys::Error& error) {
    about["error"] = error.what();
  }
  return about;
}

int list(const host::User& user, bool json) {
  cli::Json all = cli::Json::array();
  std::vector<sys::Strings> rows;
  for (const auto& profile : plan::catalog_of(user).all()) {
    const cli::Json& about = all.emplace_back(describe(profile));
    rows.push_back({profile.name, user.show(about["source"]),
                    about.value("error", about.value("description", ""))});
  }
  json ? cli::print_json(all) : cli::print(cli::table(rows));
  return 0;
}

int show(const policy::Profile& profile, bool json) {
  if (json) {
    cli::Json about = describe(profile);
    about["text"] = profile.text;
    cli::print_json(about);
    return 0;
  }
  std::string text = profile.text;
  std::erase(text, '\r');
  cli::print(cli::printable_lines(text));
  return 0;
}

void check_profile(const policy::Catalog& catalog, const std::string& file) {
  const bool by_name = !policy::is_profile_path(file) && ::access(file.c_str(), F_OK) != 0;
  const std::string word = by_name || policy::is_profile_path(file) ? file : "./" + file;
  policy::check_profile(catalog.open({word, {"profiles check"}}, host::current_directory()),
                        catalog);
}

int check(const host::User& user, const std::string& file, bool is_policy, bool json) {
  try {
    is_policy ? plan::check_org_policy(file, user) : check_profile(plan::catalog_of(user), file);
  } catch (const sys::Error& error) {
    if (!json) throw;
    cli::print_json({{"file", file}, {"ok", false}, {"error", error.what()}, {"fix", error.fix()}});
    return kCannotStart;
  }
  json ? cli::print_json({{"file", file}, {"ok", true}})
       : cli::print(sys::printable(file) + ": ok\n");
  return 0;
}

int import_file(const host::User& user, const std::string& file, bool json) {
  const auto text = sys::read_input_file(file == "-" ? "/dev/stdin" : file);
  if (!text) throw sys::Error("there is no file " + file, "correct the path");
  const auto project = host::find_project(user, "");
  const auto [profile, left_out] =
      import_settings(*text, file, user.home.real, project ? project->root.real : "");
  json ? cli::print_json({{"profile", profile}, {"left_out", left_out}}) : cli::print(profile);
  if (!json && !left_out.empty())
    terminal::print_notice(terminal::Tone::notice,
                           "these have no counterpart, and were left out:", left_out);
  return 0;
}

}  // namespace

int profiles_command(const cli::Call& call) {
  constexpr const char* kUsage = "profiles [--json] [list | show NAME | check FILE | import FILE]";
  bool json = false;
  cli::Parser parser(
      kUsage,
      "Lists the profiles, prints or checks one, or makes one from another sandbox's settings.");
  parser.flag("--json", "Print JSON", json);
  bool is_policy = false;
  parser.flag("--policy", "With check: FILE is an org policy", is_policy);
  const sys::Strings words = parser.parse(call.words, 2);
  const host::User user = host::User::current();
  const policy::Catalog catalog = plan::catalog_of(user);

  if (words.empty() || words == sys::Strings{"list"}) return list(user, json);
  if (words.size() == 2 && words[0] == "check") return check(user, words[1], is_policy, json);
  if (words.size() == 2 && words[0] == "import") return import_file(user, words[1], json);
  if (words.size() == 2 && words[0] == "show") {
    return show(catalog.open({words[1], {"profiles show"}}, host::current_directory()), json);
  }
  throw sys::Error(sys::format("cannot understand: profiles {}", sys::join(words, " ")),
                   sys::format("usage: jail {}", kUsage));
}

}  // namespace jail::profiles
