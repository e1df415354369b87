#include "support/policy_lab.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "sys/format.h"

namespace jail::test {
namespace {

constexpr const char* kContent = "host\n";

/// Takes "read PATH" and the like as its arguments, and prints those that it gets.
constexpr const char* kTry = R"py(
import os, sys

def fetch(way, host, port):
    with way(host, int(port)) as connection:
        connection.sendall(f"GET / HTTP/1.0\r\nHost: {host}:{port}\r\n\r\n".encode())
        return "hello" in until(connection)

def reach(target):
    ways = WAYS if "JAIL_SESSION" in os.environ else [dial]
    answers = {attempt(fetch, way, *target.split(":")) is True for way in ways}
    assert len(answers) == 1, f"the ways to {target} disagree"
    return answers.pop()

def read(path):
    with open(path) as file:
        return file.readline() == "host\n"

def write(path):
    with open(path, "a") as file:
        print("write", path, file=file)

def see(name):
    return name in os.environ

for wish in sys.argv[1:]:
    verb, subject = wish.split()
    if attempt(globals()[verb], subject) is True:
        print(wish)
)py";

constexpr const char* kAsk = R"(
for wish; do
  case $wish in write*) how=--writing ;; *) how= ;; esac
  jail why $how "${wish#* }" > /dev/null
  case $? in 0) echo "$wish" ;; 1) ;; *) exit 1 ;; esac
done)";

bool glob(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

Gains lines_of(const Result& result) {
  if (!result) throw sys::Error(result.err);
  const Strings lines = sys::split(result.out, '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace

std::string toml_of(const Rules& rules) {
  std::map<std::string, Strings> lists;
  for (const auto& [key, value] : rules)
    lists[key].push_back(key == "network.host_ports" ? value : "'" + value + "'");
  std::string text;
  for (const auto& [key, values] : lists)
    text += sys::format("{} = [{}]\n", key, sys::join(values, ", "));
  return text;
}

PolicyLab::PolicyLab()
    : folders{"~/a", "~/a/b", "~/a/b/c", "~/ab", "~/src/next", "./x", "./x/y"},
      files{"./f"},
      linked_files{"~/to-b/f", "~/to-b/c/f", "./to-a/f", "./to-a/b/k.sec", "./to-y/f", "~/a/out/f"},
      guarded_files{"./.env",     "./x/.env",    "./.envrc",
                    "./x/.envrc", "./.vscode/f", "./.git/hooks/f"},
      variables{"ACME_A", "ACME_B", "ACMEX", "OTHER"} {
  prepare("git init -q --template=");
  for (const auto& folder : folders) files.insert(files.end(), {folder + "/f", folder + "/k.sec"});
  for (const char* name : {"a.test", "aa.test", "b.test", "sub.a.test", "sub.b.test"})
    hosts.insert(hosts.end(), {sys::format("{}:80", name), sys::format("{}:8080", name)});
  for (const auto& name : variables) env[name] = "set";
  restore();
  link("~/to-b", "a/b");
  link("to-a", path("~/a"));
  link("to-y", "x/y");
  link("~/a/out", "../ab");
}

std::string PolicyLab::full(const std::string& name) const {
  return path(name.starts_with("./") ? name.substr(2) : name);
}

void PolicyLab::restore() const {
  for (const auto& file : files + guarded_files) {
    if (read(file) != kContent) write(full(file), kContent);
  }
}

std::string PolicyLab::draw_value(Dice& dice, const std::string& key) const {
  if (key == "network.host_ports") return "8080";
  if (key.starts_with("network.")) {
    return dice.pick<std::string>({"a.test", "aa.test", "b.test", "sub.a.test", "sub.b.test",
                                   "*.a.test", "*.b.test", "*.test", "*"}) +
           dice.pick<std::string>({"", "", ":80", ":8080"});
  }
  if (key == "env.pass") return dice.pick(variables + Strings{"ACME_*", "ACME*"});
  if (key.ends_with("guard")) return dice.pick<std::string>({"x", "/x/y", "*.sec", ".vscode", "f"});
  if (key.ends_with("hide") && dice.one_in(3))
    return dice.pick<std::string>({"*.sec", "~/a/**/k.sec", "y/", "~/a*/f", ".env"});
  if (key.starts_with("home.")) return dice.pick<std::string>({"~/a/b", "~/ab", "~/a/f"});
  if (dice.one_in(8)) return dice.pick<std::string>({"~/to-b", "~/to-b/c", "~/a/b/../../ab"});
  const std::string name = dice.pick(dice.one_in(4) ? files : folders);
  return name.starts_with("./") ? full(name) : name;
}

Rules PolicyLab::draw(Dice& dice, const Strings& keys, size_t count) const {
  Rules rules;
  while (rules.size() < count) {
    const std::string key = dice.pick(keys);
    rules.push_back({key, draw_value(dice, key)});
  }
  return rules;
}

Strings PolicyLab::deal(Dice& dice, Rules rules) const {
  const std::map<std::string, std::string> option_for = {
      {"network.allow", "--allow"},    {"network.deny", "--deny"},
      {"filesystem.read", "--read"},   {"filesystem.hide", "--hide"},
      {"filesystem.write", "--write"}, {"filesystem.unhide", "--unhide"}};
  const Strings layers = {"~/.config/jail/config.toml", ".jail.toml", "~/extended.toml",
                          "~/first.toml", "~/second.toml"};
  dice.shuffle(rules);
  Strings options = {"-p", path("~/first.toml"), "-p", path("~/second.toml")};
  std::map<std::string, Rules> dealt;
  for (const Rule& rule : rules) {
    if (option_for.contains(rule.key) && dice.one_in(3)) {
      options.insert(options.end(), {option_for.at(rule.key), rule.value});
    } else {
      dealt[dice.pick(layers)].push_back(rule);
    }
  }
  for (const auto& layer : layers) {
    write(layer, (layer == "~/first.toml" ? "extends = ['./extended.toml']\n" : "") +
                     toml_of(dealt[layer]));
  }
  std::filesystem::remove_all(path("~/.local"));
  if (const Result result = jail({"trust", "--yes"}); !result) throw sys::Error(result.err);
  return options;
}

Gains PolicyLab::try_all(const Strings& launcher, const Strings& paths) const {
  Strings command = launcher + network::python(kTry);
  for (const auto& file : paths) command.push_back("read " + full(file));
  for (const auto& file : paths) command.push_back("write " + full(file));
  for (const auto& target : hosts) command.push_back("reach " + target);
  for (const auto& name : variables) command.push_back("see " + name);
  Gains gains = lines_of(host(command));
  for (const auto& file : paths) {
    const std::string mark = "write " + full(file);
    if (sys::contains(sys::split(read(file), '\n'), mark)) gains.insert(mark);
  }
  restore();
  return gains;
}

Gains PolicyLab::ask_all(const Strings& options, const Strings& paths) const {
  Strings command = options + Strings{"sh", "-c", kAsk, "sh"};
  for (const auto& file : paths)
    command.insert(command.end(), {"read " + full(file), "write " + full(file)});
  for (const auto& target : hosts) command.push_back("reach " + target);
  return lines_of(jail(command));
}

bool PolicyLab::names(const Rule& rule, const std::string& gain) const {
  const Strings words = sys::split(gain, ' ');
  const auto& [key, value] = rule;
  if (key == "env.pass") return words[0] == "see" && glob(value, words[1]);
  if (key.starts_with("network.")) {
    const char* implied = key == "network.allow" ? ":80" : ":*";
    return words[0] == "reach" &&
           glob(value.find(':') == std::string::npos ? value + implied : value, words[1]);
  }
  if (words[0] != "read" && (words[0] != "write" || key == "filesystem.read")) return false;
  const std::map<std::string, Strings> patterns = {{"*.sec", {"./*.sec"}},
                                                   {"~/a/**/k.sec", {"~/a/*k.sec"}},
                                                   {"y/", {"./x/y/*"}},
                                                   {"~/a*/f", {"~/a/f", "~/ab/f"}},
                                                   {".env", {"./*.env"}}};
  const std::string file = std::filesystem::canonical(words[1]);
  if (patterns.contains(value)) {
    return std::ranges::any_of(patterns.at(value),
                               [&](const auto& pattern) { return glob(full(pattern), file); });
  }
  return (file + "/").starts_with(std::filesystem::canonical(full(value)).string() + "/");
}

}  // namespace jail::test
