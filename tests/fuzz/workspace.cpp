// Files that a command can write and that jail later reads on the host.
#include <nlohmann/json.hpp>

#include "features/toolchains/registry_formats.h"
#include "fuzz/fuzz.h"
#include "git/config.h"
#include "git/index.h"
#include "git/refs.h"
#include "git/staged.h"
#include "host/document.h"
#include "net/bytes.h"

namespace jail::fuzz::THIS_FILE {
namespace {

std::optional<git::Settings> git_settings(std::string_view text) {
  const auto config = git::parse_config(text);
  return config ? std::optional(git::settings_of(*config)) : std::nullopt;
}

/// The input is two configurations with a NUL between them. The guard carries changes from one
/// file to another, and must write exactly those that it has judged.
bool git_config(std::string_view input) {
  const auto [first, second] = cut(input, '\0');
  const auto before = git_settings(first);
  const auto after = git_settings(second);
  if (!before || !after) return false;
  const git::Settings changes = git::changes_between(*before, *after);
  if (changes.size() > 16) return false;  // Each one has the text parsed anew.
  HOLDS(git_settings(git::with_changes(std::string(first), changes)) == after);
  for (const auto& [key, values] : *after)
    HOLDS(git_settings(git::print_entry(key, values[0])) == git::Settings{{key, {values[0]}}});
  return true;
}

const Target kGitConfig(
    "git_config", git_config,
    {"[core]\n\tbare = false ; c\n[remote \"o\\\"\"]\n\turl = a\n\0[core]\nbare\n[a.b] c = \"d\\n\"\\\n e"s,
     "\xef\xbb\xbf[a] b = 1\r\n[c]\n\0[c]\nd = 2\nd = 3\n"s});

bool git_index(std::string_view input) {
  const std::string staged = git::staged_in(file_with(input), "/nonexistent");
  HOLDS(staged.empty() || input.starts_with("DIRC"));
  return has(staged, "src/b");
}

std::string index_entry(size_t flags, const std::string& rest) {
  return std::string(24, 't') + net::big_endian(0100644, 4) + std::string(32, 'i') +
         net::big_endian(flags, 2) + rest;
}

const Target kGitIndex("git_index", git_index,
                       {"DIRC\0\0\0\x04\0\0\0\x02"s + index_entry(5, "\0src/a\0"s) +
                            index_entry(0x4005, "\x40\0\x01\x62\0"s),
                        "DIRC\0\0\0\x02\0\0\0\x01"s + index_entry(1, "a\0"s)});

/// What jail writes of a reftable's reflogs is a table again, with the same entries.
bool git_reftable(std::string_view input) {
  size_t budget = 1 << 20;
  const auto table = git::parse_reftable(input, true, budget);
  if (!table) return false;
  if (const auto printed = attempt([&] { return git::print_reflog_table(*table); })) {
    budget = SIZE_MAX;
    const auto again = git::parse_reftable(*printed, true, budget);
    HOLDS(again && again->logs.size() == table->logs.size());
  }
  return !table->refs.empty() || !table->logs.empty();
}

const std::string kReflogLine =
    std::string(40, '0') + " " + std::string(40, 'a') + " A B <a@b.test> 1700000000 -0330\tcommit";

std::string table_with_refs() {
  const std::string header = "REFT\x01\0\x10\0"s + std::string(16, '\0');
  const std::string records = "\0\x23HEAD\0\x06refs/a\0\x31refs/a\0"s + std::string(20, 'i') +
                              "\x05\x08\x62\0\0\0\x1c\0\x01"s;
  return header + "r" + net::big_endian(28 + records.size(), 3) + records + header +
         std::string(44, '\0');
}

const Target kGitReftable("git_reftable", git_reftable,
                          {table_with_refs(),
                           git::print_reflog_table({.id_bytes = 20,
                                                    .logs = {{{"HEAD", 1}, kReflogLine},
                                                             {{"HEAD", 2}, kReflogLine}}})});

/// Names and ids from these files become git's arguments, so none may look like an option.
bool git_refs(std::string_view input) {
  const git::Refs refs = git::parse_packed_refs(input);
  for (const auto& [name, id] : refs) HOLDS(name.starts_with("refs/") && git::is_object_id(id));
  const std::string loose = git::parse_loose_ref(input);
  HOLDS(!loose.starts_with('-') && !loose.starts_with("ref: -") && !has(loose, "\n"));
  for (const auto& entry : git::parse_reflog(input))
    HOLDS(!git::new_id_of_entry(entry.line).starts_with('-'));
  return !refs.empty();
}

const Target kGitRefs("git_refs", git_refs,
                      {"# pack-refs\n" + std::string(40, 'a') + " refs/tags/a\n^b\n",
                       "ref: refs/heads/a\n", kReflogLine + "\n"});

/// The input is two index files with the byte 0xff between them.
bool git_staged(std::string_view input) {
  const auto [first, second] = cut(input, '\xff');
  const host::Repository repository{"/nonexistent", "/nonexistent"};
  HOLDS(git::compare_indexes(file_with(first), file_with(first), repository).empty());
  return !git::compare_indexes(file_with(first), file_with(second), repository).empty();
}

const Target kGitStaged("git_staged", git_staged,
                        {"DIRC\0\0\0\x02\0\0\0\x01"s + index_entry(1, "a\0"s) + "\xff" +
                         "DIRC\0\0\0\x04\0\0\0\x01"s + index_entry(0x1001, "\0a\0"s)});

bool agent_settings(std::string_view input) {
  bool taken = false;
  for (const std::string name : {"a.json", "a.toml"}) {
    const host::Json document = host::parse_document(name, std::string(input));
    if (!document.is_object()) continue;
    const host::Json again = host::parse_document(name, host::print_document(name, document));
    HOLDS(again.is_object());
    HOLDS(again == document);
    taken = true;
  }
  host::variable_in(input);
  return taken;
}

const Target kAgentSettings("agent_settings", agent_settings,
                            {"{a: 'b\\'', /* c */ \"d\": [1.5, true, null,], // e\n}", "${A}",
                             "[.b]", "\u00e9",
                             "a = 'b'\n[c.\"d e\"]\nf = [{g = 1e3}, 1979-05-27]\n[[h]]\n"});

bool registry_config(std::string_view input) {
  using Format = toolchains::ConfigFormat;
  bool taken = false;
  for (const Format format : {Format::ini, Format::toml, Format::yaml, Format::xml}) {
    const policy::Value table = toolchains::parse_config(format, std::string(input));
    const std::string printed = toolchains::print_config(format, table);
    const policy::Value again = toolchains::parse_config(format, printed);
    if (format == Format::toml) HOLDS(again.items.size() == table.items.size());
    taken = taken || !table.items.empty();
  }
  return taken;
}

const Target kRegistryConfig("registry_config", registry_config,
                             {"[global]\nindex-url = \"https://a.test\" ; c\n  https://b.test\n",
                              "channels:\n  - a\nb: [c, 'd']\n",
                              "[a.b]\nc = ['d', 1, {e = true}]\n",
                              "a = inf\nb = 1979-05-27T07:32:00.5Z",
                              "<?xml?><a b='c'><d>&lt;&#65;</d><!-- e --><![CDATA[f]]></a>"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
