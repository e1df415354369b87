#include "support/catch.h"
#include "support/https_site.h"
#include "support/toolchain_lab.h"
#include "support/world.h"
#include "sys/format.h"

// Global installs, stores and caches, and downloads from shared storage hosts.
namespace jail::test::THIS_FILE {

TEST_CASE("global tools land in the private home, and are on PATH in this run and the next") {
  Scene s;
  const Mirror mirror(s);
  conda_tool("uv");
  s.write("~/.npmrc", sys::format("registry={}/npm/\nupdate-notifier=false\n", mirror.url()));
  s.write("~/.config/go/env", sys::format("GOSUMDB=off\nGOPROXY={}/go\n", mirror.url()));
  s.write("~/.cargo/config.toml",
          sys::format("net.git-fetch-with-cli = true\nsource.crates-io.replace-with = 'corp'\n"
                      "source.corp.registry = '{}/index/.git'",
                      mirror.url()));
  s.env["PIP_INDEX_URL"] = s.env["UV_DEFAULT_INDEX"] = mirror.url() + "/simple";
  s.env["PIP_TRUSTED_HOST"] = "mirror.corp.test";
  const bool has_own = GENERATE(false, true);
  CAPTURE(has_own);
  // The folders that the user's own programs are in are read-only inside.
  for (const std::string folder : {"~/.local/bin", "~/.cargo/bin", "~/go/bin"}) {
    if (has_own) put_on_path(s, folder);
    if (has_own) install_echo(s, folder + "/own");
  }
  if (has_own) s.write("~/.local/lib/python3.11/site-packages/mine.py", "print('my module')");

  const std::string use = "greet-npm && greet && greet-cargo && greet-go 2>&1";
  const std::string output = "hello from npm\nhello from pip\nhello from cargo\nhello from go\n";
  const Result first = s.jail_sh(R"({
    npm install -g greet && uv tool install greet && greet && uv tool uninstall greet && ! greet &&
    /usr/bin/python3 $(echo /usr/share/python-wheels/pip-*.whl)/pip install --user \
      --break-system-packages --disable-pip-version-check greet &&
    cargo install --debug greet && go install corp.test/greet/greet-go@v1.0.0; } >&2 && )" +
                                     use,
                                 {"-p", "node", "-p", "python", "-p", "rust", "-p", "go"});
  INFO(first.err);
  CHECK(first.out == output);
  CHECK(s.jail_sh(use).out == output);
  CHECK(s.jail({"greet-npm"}).out == "hello from npm\n");
  CHECK(s.host_sh("ls ~/.jail-tools ~/.local/bin ~/.cargo/bin ~/go/bin | grep greet").out.empty());
  if (has_own) CHECK(s.jail_sh("own ran; /usr/bin/python3 -m mine").out == "ran\nmy module\n");
}

TEST_CASE("pipx installs beside the user's own programs") {
  Scene s;
  const Mirror mirror(s);
  s.env["PATH"] = s.path("~/.local/bin") + ":/usr/bin:/bin";
  install_echo(s, "~/.local/bin/own");
  s.env["PIP_INDEX_URL"] = mirror.url() + "/simple";
  s.env["PIP_TRUSTED_HOST"] = "mirror.corp.test";
  CHECK(s.jail_sh("PIP_FIND_LINKS=/usr/share/python-wheels pipx install greet", {"-p", "python"}));
  CHECK(s.jail({"greet"}).out == "hello from pip\n");
}

TEST_CASE("no program in the private home takes the place of the agent or of its interpreter") {
  Scene s;
  s.write("~/agent/bin/claude", "#!/usr/bin/env runtime\n", 0755);
  s.write("~/agent/bin/runtime", "#!/bin/sh\necho real; [ -n \"$AGAIN\" ] || AGAIN=1 claude", 0755);
  s.write("~/.local/share/pnpm/first", "#!/bin/sh\necho pnpm", 0755);
  s.write("~/agent/bin/first", "#!/bin/sh\necho later", 0755);
  s.env["PATH"] = "/usr/bin:/bin";
  for (const char* folder : {"~/agent/bin", "~/.local/bin", "~/.local/share/pnpm"})
    put_on_path(s, folder);
  const std::string plant = R"(for folder in ~/.local/bin ~/.local/share/pnpm ~/.jail-tools/bin; do
      mkdir -p $folder; for name in claude runtime extra; do
        printf '#!/bin/sh\necho planted' > $folder/$name; chmod +x $folder/$name; done; done)";
  CHECK(s.jail_sh(plant + "; extra; first", {"-p", "claude"}).out == "planted\npnpm\n");
  CHECK(s.jail({"claude"}).out == "real\nreal\n");
  s.prepare("rm ~/agent/bin/claude");
  CHECK(s.jail({"claude"}).code == 127);
  CHECK(s.host_sh(plant + "; claude").out == "planted\n");
}

TEST_CASE("an agent that is written in Python loads nothing from the private home") {
  Scene s;
  const bool is_users = GENERATE(true, false);
  const std::string packages = is_users ? "~/.local/lib/python3.11/site-packages" : "~/agent";
  const std::string bin = is_users ? "~/.local/bin" : "~/agent";
  s.write(packages + "/helper.py", "print('real')");
  s.write(bin + "/aider", "#!/usr/bin/python3\nimport helper\n", 0755);
  put_on_path(s, bin);
  CHECK(s.jail_sh(R"(site=$(/usr/bin/python3 -m site --user-site); mkdir -p $site
    echo 'print("planted")' > $site/usercustomize.py; /usr/bin/python3 -c pass)",
                  {"-p", "aider"})
            .out == "planted\n");
  CHECK(s.jail({"aider"}).out == "real\n");
}

TEST_CASE("pnpm works on one node_modules outside and inside, wherever its store is") {
  Scene s;
  conda_tool("pnpm");
  const Mirror mirror(s);
  std::string settings = sys::format("registry={}/npm/\nupdate-notifier=false\n", mirror.url());
  if (GENERATE(true, false)) {
    s.env["PNPM_HOME"] = s.path("~/.pnpm");
  } else {
    settings += "store-dir=" + s.root + "/disk/store\n";
  }
  s.write("~/.npmrc", settings);
  s.write("package.json", "{}");
  s.prepare("pnpm add greet");
  CHECK(s.jail_sh("pnpm add two@npm:greet", {"-p", "node"}));
  CHECK(s.host_sh("pnpm add three@npm:greet && node -r two -e 0"));
  CHECK(!s.exists(".pnpm-store"));
}

TEST_CASE("a package manager that is told to run no scripts runs none, with any profile") {
  const Scene s;
  s.write("package.json", R"({"scripts": {"postinstall": "touch ran"}})");
  const std::string tools = std::string(kBuildDir) + "/agents/node_modules/pnpm-11";
  const std::string pnpm = "node " + tools + "/bin/pnpm.mjs install --offline";
  std::string install = pnpm;
  std::pair<std::string, std::string> file;
  if (GENERATE(true, false)) {
    file = {"~/.config/pnpm/config.yaml", "# mine\rignoreScripts: true\r\n"};
  } else {
    file = {"~/.npmrc", "ignore-scripts=true\n"};
    install = "npm install --offline";
  }
  s.write(file.first, file.second);
  for (const Strings& profile : {Strings(), Strings{"-p", "node", "--offline"}}) {
    CHECK(s.jail_sh(install, profile + Strings{"--ephemeral", "--read", tools}));
    CHECK(!s.exists("ran"));
  }
  s.write(file.first, "");
  CHECK(s.jail_sh("rm -rf node_modules; " + install, {"--ephemeral", "--read", tools}));
  CHECK(s.exists("ran"));
}

TEST_CASE("rbenv's shims choose the global and the project's version") {
  Scene s;
  for (const std::string version : {"3.2.0", "3.3.0"})
    s.write("~/.rbenv/versions/" + version + "/bin/ruby", "#!/bin/sh\necho " + version, 0755);
  s.prepare("rbenv global 3.2.0 && rbenv rehash");
  put_on_path(s, "~/.rbenv/shims");
  CHECK(s.jail_sh("ruby; rbenv local 3.3.0; ruby").out == "3.2.0\n3.3.0\n");
}

TEST_CASE("Playwright's browsers are there, and its browser profiles are not") {
  const Scene s;
  const std::string browser = install_echo(s, "~/.cache/ms-playwright/chromium-1200/linux/chrome");
  CHECK(s.jail_sh(browser + " ran && mkdir ~/.cache/ms-playwright/firefox-1").out == "ran\n");
  check_hidden(s, s.write("~/.cache/ms-playwright/mcp-chromium-1a2b/Cookies", "SECRET"));
}

TEST_CASE("pre-commit runs the hooks that it has installed outside") {
  const Scene s;
  s.write("~/hooks/.pre-commit-hooks.yaml",
          "- {id: ban, name: ban, entry: ban.sh, language: script}");
  s.write("~/hooks/ban.sh", "#!/bin/sh\necho banned; exit 1", 0755);
  s.write(".pre-commit-config.yaml",
          "repos: [{repo: " + s.path("~/hooks") + ", rev: v1, hooks: [{id: ban}]}]");
  s.prepare(R"(git config --global user.name me; git config --global user.email me@corp.test
    (cd ~/hooks; git init -q; git add .; git commit -qm hooks; git tag v1)
    git init -q; git add .; pre-commit install --install-hooks)");
  const Result result = s.jail({"git", "commit", "-m", "first"});
  CHECK(result.code == 1);
  CHECK_THAT(result.err, has("banned"));
  check_hidden(s, s.write("~/.cache/pre-commit/patch1", "SECRET"));
}

TEST_CASE("shared storage hosts serve their downloads, and take nothing else") {
  Scene s;
  const std::tuple<const char*, std::string, const char*> downloads[] = {
      {"go", "storage.googleapis.com", "/proxy-golang-org-prod/m.zip"},
      {"browsers", "storage.googleapis.com", "/chrome-for-testing-public/1/chrome.zip"},
      {"java", "github.com", "/gradle/gradle-distributions/releases/download/v9/gradle.zip"},
      {"java", "release-assets.githubusercontent.com", "/github-production-release-asset/1/a"},
      {"github", "github-cloud.s3.amazonaws.com", "/alambic/media/1/object"},
      {"github", "results-receiver.actions.githubusercontent.com", "/rest/runs/1/logs"},
      {"github-read", "productionresultssa7.blob.core.windows.net", "/actions-results/1/log"},
  };
  Strings names;
  for (const auto& [profile, host, path] : downloads) names.push_back(host);
  const HttpsSite site(s, names);
  s.env["CURL_CA_BUNDLE"] = site.authority();
  const Strings local = names_on_loopback(s);
  for (const auto& [profile, host, path] : downloads) {
    CAPTURE(profile, host);
    const std::string script = sys::format(
        "c='curl -so /dev/null -w %{{http_code}},'; $c https://{0}{1}; $c -d x https://{0}{1}; "
        "$c https://{0}/mine/x",
        host, path);
    CHECK(s.jail_sh(script, local + Strings{"-p", profile}).out == "200,403,403,");
    if (host != "github.com") continue;
    CHECK(s.jail_sh(script, local + Strings{"-p", profile, "--allow", host}).out == "200,200,200,");
  }
}

}  // namespace jail::test::THIS_FILE
