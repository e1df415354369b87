// Holds the README and the pages in docs/ to the real binary, and to each other.
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "support/catch.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

std::string in_source(const std::string& name) { return sys::format("{}/{}", kSourceDir, name); }

std::string text_of(const std::string& page) { return sys::read_file(in_source(page)).value(); }

/// The Markdown files in docs/, each as a path from the repository's root.
Strings pages() {
  Strings names;
  for (const auto& file : sys::list_directory(sys::open_directory(kSourceDir).get(), "docs"))
    if (file.name.ends_with(".md")) names.push_back("docs/" + file.name);
  return names;
}

/// The content of each block of the page that is fenced as `language`.
Strings blocks_of(const std::string& page, const std::string& language) {
  Strings blocks;
  bool inside = false;
  for (const auto& line : sys::split(text_of(page), '\n')) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
      if (inside) blocks.emplace_back();
    } else if (inside) {
      blocks.back() += line + "\n";
    }
  }
  return blocks;
}

Strings links_in(const std::string& text) {
  Strings links;
  for (size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 2))
    links.push_back(text.substr(at + 2, text.find(')', at) - at - 2));
  return links;
}

/// The anchor that GitHub gives each heading of the page.
Strings anchors_of(const std::string& page) {
  Strings anchors;
  for (const auto& line : sys::split(text_of(page), '\n')) {
    if (!line.starts_with("##")) continue;
    std::string& anchor = anchors.emplace_back();
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ' || c == '-') anchor += '-';
      if (std::isalnum(c) != 0 || c == '_') anchor += static_cast<char>(std::tolower(c));
    }
  }
  return anchors;
}

/// Replaces what differs from run to run: the home, ids, placeholders and times.
std::string without_chance(const Scene& s, const std::string& transcript) {
  const std::string edits = "s," + s.home + R"(,/home/you,g
      s/(placeholder| )[0-9a-f]{12,}/\1ID/g
      s/^[0-9:]{8} /TIME /
      # The build folder is on PATH, and may hold the files of benchmarks and fuzzers.
      /^jail: [0-9]+ secret file.* [(].srv.build/d
      s/after [0-9.]+ s/after TIME/)";
  return s.host({"sed", "-E", edits}, transcript).out;
}

/// Types the commands of the page's console blocks into one shell, and compares all that appears.
void check_transcript(Scene& s, const std::string& page) {
  std::string expected;
  for (const auto& block : blocks_of(page, "console")) expected += block;
  REQUIRE_FALSE(expected.empty());
  s.env["PATH"] = std::string(kBuildDir) + ":" + s.env["PATH"];
  const Result typed = s.host({"bash", "-c", R"(while IFS= read -r line; do
        [[ $line == '$ '* ]] || continue
        printf '%s\n' "$line"
        eval "${line:2}" </dev/null 2>&1
      done)"},
                              expected);
  CHECK(without_chance(s, typed.out) == without_chance(s, expected));
}

}  // namespace

TEST_CASE("the README's commands print what it shows") {
  Scene s;
  s.write("~/.bashrc", "# mine\n");
  s.write("README.md", "The README.\n");
  // The script builds the binary and then runs it. scripts/test-packages covers the building.
  s.write("scripts/jail", "#!/bin/sh\nexec jail \"$@\"\n", 0755);
  CHECK(s.host_sh("cat ~/.bashrc").out == "# mine\n");
  check_transcript(s, "README.md");
  CHECK(s.read("README.md") == "The README.\n");
}

TEST_CASE("the commands of \"Getting started\" print what it shows") {
  Scene s;
  check_transcript(s, "docs/getting-started.md");
}

TEST_CASE_METHOD(Scene, "every profile in the manual is valid") {
  size_t profiles = 0;
  for (const auto& page : pages()) {
    for (const auto& block : blocks_of(page, "toml")) {
      CAPTURE(page, block);
      Strings check = {"profiles", "check"};
      if (block.find("[ceiling]") != std::string::npos) check.emplace_back("--policy");
      CHECK(jail(check + Strings{write("~/example.toml", block)}));
      CHECK_FALSE(jail(check + Strings{write("~/example.toml", block + "no_such_key = 1\n")}));
      ++profiles;
    }
  }
  CHECK(profiles > 0);
}

TEST_CASE_METHOD(Scene, "every option in the manual's examples exists") {
  const std::string subcommands = "\n" + jail({"__complete", ""}).out;
  size_t options = 0;
  for (const auto& page : pages() + Strings{"README.md"}) {
    for (const auto& block : blocks_of(page, "sh")) {
      for (const auto& line : sys::split(block, '\n')) {
        if (!line.starts_with("jail ")) continue;
        const Strings words = sys::split(line, ' ');
        const bool is_run = subcommands.find("\n" + words[1] + "\t") == std::string::npos;
        const std::string known = jail({"__complete", is_run ? "run" : words[1], "--"}).out;
        for (const auto& word : words) {
          // What follows these is an agent's own, or a comment.
          if (word == "--" || word == "claude" || word == "#") break;
          if (!word.starts_with("--")) continue;
          CAPTURE(page, line);
          CHECK_THAT(known, has(word + "\t"));
          ++options;
        }
      }
    }
  }
  CHECK(options > 0);
}

TEST_CASE("the index lists every page, and each chapter leads to the next") {
  const std::string index = text_of("docs/README.md");
  for (const auto& page : pages())
    if (page != "docs/README.md") CHECK_THAT(index, has("](" + page.substr(5) + ")"));
  const Strings chapters = links_in(index.substr(0, index.rfind('|')));
  REQUIRE(chapters.size() > 1);
  for (size_t i = 1; i < chapters.size(); ++i)
    CHECK(links_in(text_of("docs/" + chapters[i - 1])).back() == chapters[i]);
}

TEST_CASE("every link between the pages leads to a file and a heading") {
  for (const auto& page : pages() + Strings{"README.md", "ARCHITECTURE.md", "CHANGELOG.md"}) {
    for (const auto& link : links_in(text_of(page))) {
      if (link.starts_with("https://")) continue;
      CAPTURE(page, link);
      const size_t hash = link.find('#');
      const std::string folder = page.starts_with("docs/") ? "docs/" : "";
      const std::string target = hash == 0 ? page : folder + link.substr(0, hash);
      const bool exists = ::access(in_source(target).c_str(), F_OK) == 0;
      CHECK(exists);
      if (exists && hash != std::string::npos)
        CHECK(std::ranges::count(anchors_of(target), link.substr(hash + 1)) == 1);
    }
  }
}

}  // namespace jail::test::THIS_FILE
