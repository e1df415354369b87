// `jail changes --patch`: git applies it, and it is safe to show.
#include "support/catch.h"
#include "support/new_git.h"
#include "support/pty.h"
#include "support/repo_scene.h"

namespace jail::test::THIS_FILE {
namespace {

constexpr const char* kFirstFiles = R"(
    seq 100 | tee long long2 > 'with space'; printf 'a\r\nb\r\n' > crlf; printf 'a\nb' > open
    printf 'a\n' > closed; printf '\0\1\2' | tee binary > gone.bin; : > empty; : > filled
    echo a | tee emptied mode both to-link to-folder > gone; ln -s long link; ln -s long to-file
    ln -s long gone-link; mkdir -p folder old; echo a | tee old/a > folder/a
    printf 'caf\351\n' > latin; printf -- '-- a/x\n' > dashes; printf 'a\n\033[2J\n' > escape)";

constexpr const char* kEdits = R"sh(set -e
    sed -i '1d; 50s/$/x/; 56d; 64a new' long; sed -i '$d' 'with space'; echo 101 >> long2
    printf 'a\r\nc\r\n' > crlf; printf 'a\nc' > open; printf 'a' > closed; seq 9000 | gzip > binary
    printf '\0' > new.bin; rm gone.bin empty gone gone-link; : > new-empty; : > 'new empty'
    echo a > filled; : > emptied; chmod +x mode both; echo b >> both; ln -sfn crlf link
    ln -sf long to-link; rm to-file; echo a > to-file; ln -s 'no where' new-link
    rm -r to-folder folder old; mkdir to-folder; echo a > to-folder/a; echo a > folder
    printf 'th\351\n' >> latin; printf '++ b/x\n' > dashes; printf 'b\n\033[2J\n' > escape
    printf 'a\rb\n' > return; printf '#!/bin/sh\n' > new.sh; chmod +x new.sh
    for name in 'q"uote' 'back\slash' 'tab	bed' 'ends ' 'é' "$(printf 'new\nline\033\377')" -n; do
      echo a > "./$name"; : > "./$name.empty"; printf '\0' > "./$name.bin"
    done)sh";

constexpr const char* kDescribeTree = R"(
    find . -name .git -prune -o -printf '%y %m %p %l\n' | sort
    find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cksum)";

}  // namespace

TEST_CASE("git applies a patch to the same tree, whatever the files and their names are") {
  RepoScene s;
  const auto [mode, format] = GENERATE(table<std::string, std::string>(
      {{"--draft", "sha1"}, {"--snapshot", "sha1"}, {"--draft", "sha256"}}));
  CAPTURE(mode, format);
  start_again_with(s, "--object-format=" + format);
  s.prepare(std::string(kFirstFiles) + "; cp -a . ~/patched; cp -a . ~/edited");
  const std::string first = s.prepare(kDescribeTree);
  const std::string edited = s.prepare(std::string("cd ~/edited; ") + kEdits + kDescribeTree);
  REQUIRE(s.jail_sh(kEdits, {mode}));

  const std::string patch = s.jail({"changes", "--patch"}).out;
  CHECK_THAT(patch, !has("\033") && !has("a\rb") && has("+th\\xe9\n"));
  s.write("~/patch", patch);
  CHECK(s.prepare(std::string("cd ~/patched; git apply ~/patch") + kDescribeTree) == edited);
  CHECK(s.prepare(std::string("cd ~/patched; git apply -R ~/patch") + kDescribeTree) == first);
}

TEST_CASE("a patch shows a guarded file as text, and git passes over what it cannot carry") {
  const RepoScene s;
  REQUIRE(s.jail_sh(R"(printf 'run\0this\n' > .envrc; git config core.pager planted; echo two > file
      git commit -qam two; mkdir hollow; mkfifo pipe; printf '\0secret' > binary)",
                    {"--draft"}));
  const std::string patch = s.jail({"changes", "--patch"}).out;
  CHECK_THAT(patch, has("+run\\x00this\n") && has("pager = planted") && has("hollow") &&
                        has("is pipe") && !has("secret"));
  s.write("~/patch", patch);
  CHECK(s.prepare("git apply ~/patch; ! git config core.pager; cat file .envrc") ==
        std::string("two\nrun\0this\n", 13));
}

TEST_CASE("on a terminal, a patch has escapes in place of control characters") {
  const RepoScene s;
  REQUIRE(s.jail_sh(R"(printf '\033]0;x\007\r\n' > file; printf '\0' > binary)", {"--draft"}));
  CHECK_THAT(Pty(s.jailed({"changes", "--patch"})).finish().out,
             has("+\\x1b]0;x\\x07\\x0d") && has("Binary files") && !has("GIT binary patch"));
}

TEST_CASE("git refuses a patch that lacks some content") {
  const RepoScene s;
  REQUIRE(s.jail_sh("echo two > file; truncate -s 257M huge", {"--draft"}));
  const std::string patch = s.jail({"changes", "--patch"}).out;
  CHECK_THAT(patch, has("# huge: too large"));
  CHECK_FALSE(s.host({"git", "apply"}, patch));
  CHECK(s.status().empty());
}

}  // namespace jail::test::THIS_FILE
