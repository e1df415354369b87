#include <csignal>

#include "support/catch.h"
#include "support/docker_scene.h"
#include "support/org_policy.h"
#include "support/sessions.h"
#include "sys/codec.h"

namespace jail::test::THIS_FILE {

TEST_CASE("containers: compose starts a database and an app, and the command reaches both") {
  const DockerScene s;
  s.write("app/Dockerfile", "FROM " + s.image("redis") + "\nCOPY serve /serve\n");
  s.write("app/serve",
          "redis-cli -h db set greeting hello && redis-cli -h db get greeting > /tmp/index.html\n"
          "exec httpd -f -p 80 -h /tmp\n");
  s.write("compose.yaml", R"(services:
  db:
    image: )" + s.image("redis") +
                              R"(
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["rows:/data"]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 1s, retries: 100}
  app:
    build: app
    command: [sh, /serve]
    ports: ["8080:80"]
    depends_on: {db: {condition: service_healthy}}
volumes:
  rows:
)");
  const Sessions sessions(s);
  sessions.start("dev", s.options + Strings{"sleep", "infinity"});
  CHECK(processes_with("podman").empty());
  REQUIRE(sessions.sh("dev", "docker compose up -d"));
  const std::string fetch = "curl -s --retry 60 --retry-delay 1 --retry-all-errors localhost:8080";
  CHECK(sessions.sh("dev", fetch).out == "hello\n");
  CHECK(sessions.sh("dev", "redis-cli get greeting && redis-cli save").out == "hello\nOK\n");
  CHECK(sessions.sh("dev", "docker compose exec -T db id -u").out == "999\n");
  CHECK_THAT(sessions.sh("dev", "docker compose logs db").out, has("Ready to accept"));

  CHECK_THAT(sessions.sh("dev", "docker run --rm app-app absent").err, has("`absent` not found"));

  CHECK_FALSE(s.host_sh("curl -s localhost:8080"));
  CHECK(s.jail({"publish", "dev", "8080"}));
  CHECK(s.host_sh("curl -s localhost:8080").out == "hello\n");

  const auto servers = processes_with("redis-server");
  REQUIRE(servers.size() == 1);
  CHECK(s.jail({"pause", "dev"}));
  CHECK(eventually([&] { return state_of(servers[0]) == 'T'; }));
  CHECK(s.jail({"resume", "dev"}));
  CHECK(sessions.sh("dev", "redis-cli ping").out == "PONG\n");

  // A second run in the repository has an engine of its own.
  CHECK(s.docker_sh("docker ps -aq && docker run --rm $SHELL_IMAGE echo two").out == "two\n");
  CHECK(s.jail({"stop", "dev"}));
  for (const char* name : {"podman", "conmon", "redis-server", "aardvark", "__containers"})
    CHECK(eventually([&] { return processes_with(name).empty(); }));

  // Images and volumes are kept, for this repository only.
  const std::string pulled = s.requests();
  CHECK(s.docker_sh("docker run --rm -v app_rows:/v " + s.image("redis") + " ls /v").out ==
        "dump.rdb\n");
  CHECK(s.requests() == pulled);
  const Result other = s.docker_sh("docker images -q", {"--project", s.mkdir("~/other")});
  CHECK(other);
  CHECK(other.out.empty());
}

TEST_CASE("containers: only containers.write is writable, through the guards and undo") {
  const DockerScene s;
  s.write("data/old", "old\n");
  s.write("notes", "mine\n");
  const std::string profile =
      s.write("~/write.toml", R"(containers.write = ["data", "new/out", ".git/hooks"]
      filesystem.guard = ["/data/run"])");
  Process run(s.jailed(s.options + Strings{"-p", profile, "--snapshot", "sh", "-c", R"(
      echo command >> notes; echo command >> data/old
      docker run --rm -v "$PWD:/p" -w /p $SHELL_IMAGE sh -c '
        echo container >> data/old; echo made > new/out/file
        mkdir data/db data/.vscode; echo rows > data/db/rows; chown -R 999:999 data/db; chmod 700 data/db
        cp /bin/busybox data/su; chmod 4755 data/su
        echo planted | tee data/.vscode/tasks.json data/run > .git/hooks/pre-commit
        echo container >> notes' 2> /tmp/errors
      echo $(cat data/old /tmp/errors); read -r _)"}));
  CHECK_THAT(run.read_line(), has("old command container") && has("Read-only file system") &&
                                  has("containers.write"));
  CHECK(s.read("data/old") == "old\n");
  const Result result = run.finish("\n");
  CHECK_THAT(result.err, has("data/.vscode") && has("data/run") && has("hooks/pre-commit"));
  CHECK(s.read("notes") == "mine\ncommand\n");
  CHECK(s.read("data/old") == "old\ncommand\ncontainer\n");
  CHECK(s.read("new/out/file") == "made\n");
  CHECK(s.read("data/db/rows") == "rows\n");
  for (const char* name : {"data/.vscode/tasks.json", "data/run", ".git/hooks/pre-commit"})
    CHECK_FALSE(s.exists(name));
  CHECK(s.exists("data/su"));
  CHECK(s.prepare("find data ! -user tester -o -perm /6000").empty());

  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.read("notes") == "mine\n");
  CHECK(s.prepare("ls data new/out; cat data/old") == "data:\nold\n\nnew/out:\nold\n");

  const std::string append =
      R"(docker run --rm -v "$PWD/data:/d" $SHELL_IMAGE sh -c 'echo more >> /d/old; chown 999 /d/old; chmod 600 /d/old')";
  CHECK(s.docker_sh(append, {"-p", profile, "--draft"}));
  CHECK(s.read("data/old") == "old\n");
  CHECK(s.jail({"apply", "--yes"}));
  CHECK(s.read("data/old") == "old\nmore\n");

  Process killed(s.jailed(s.options + Strings{"-p", profile, "sh", "-c", append + "; echo; cat"}));
  killed.read_line();
  killed.signal(SIGKILL);
  killed.finish();
  CHECK(eventually([] { return processes_with("__containers").empty(); }));
  CHECK(processes_with("podman").empty());
  CHECK(s.jail({"true"}));
  CHECK(s.read("data/old") == "old\nmore\nmore\n");
}

TEST_CASE("containers: a registry login works for pulls, and stays outside") {
  const std::string password = std::string("hunter") + "-two-of-the-registry";
  const std::string login = "dev:" + password;
  const std::string pull_and_look = R"sh(
      docker pull -q $SHELL_IMAGE && cat $DOCKER_CONFIG/config.json
      auth=$(sed -n 's/.*"auth": "\(.*\)".*/\1/p' $DOCKER_CONFIG/config.json)
      registry=${SHELL_IMAGE%/*}
      sent="Basic $auth"
      token=$(curl -s -H "Authorization: $sent" $registry/token | cut -d '"' -f 4)
      echo $token; [ $0 = bearer ] && sent="Bearer $token"
      curl -s -X POST -H "Authorization: $sent" -w 'push %{http_code}' $registry/v2/a/blobs/uploads/)sh";
  for (const std::string mode : {"basic", "bearer"}) {
    CAPTURE(mode);
    const DockerScene s(mode, login);
    const std::string name = "localhost:" + s.port;
    const Strings command = {"sh", "-c", pull_and_look, mode};
    if (mode == "basic") {
      CHECK_FALSE(s.docker_sh("docker pull $SHELL_IMAGE"));
      s.write("~/.docker/config.json", "\xef\xbb\xbf{\"auths\": {\"" + name + R"(": {"auth": ")" +
                                           sys::to_base64(login) + "\"}}}\r\n");
    } else {
      s.write("~/.docker/config.json", R"({"credsStore": "test", "auths": {")" + name + "\": {}}}");
      s.write("~/bin/docker-credential-test",
              "#!/bin/sh\n[ \"$1 $(cat)\" = 'get " + name + "' ] && tee ~/asked < ~/keyring", 0755);
      s.write("~/keyring", R"({"Username": "dev", "Secret": ")" + password + "\"}");
    }
    const Strings jail = Strings{"env", "PATH=" + s.env.at("PATH") + ":" + s.path("~/bin"), kJail};
    CHECK_THAT(s.host(jail + Strings{"explain"} + s.options + command).out,
               has("the login at " + name));
    CHECK_FALSE(s.host_sh("test -e ~/asked"));
    const Result result = s.host(jail + s.options + command);
    CHECK(s.host_sh("test -e ~/asked").code == (mode == "basic" ? 1 : 0));
    CHECK_THAT(result.out, has(s.image("shell")) && has("push 401") && !has(password) &&
                               !has(sys::to_base64(login)) && !has("by-the-registry"));
    CHECK_THAT(s.requests(), has(sys::to_base64(login)));
    const Strings pushes = {"-p", s.write("~/push.toml", "containers.push = true")};
    CHECK_THAT(s.host(jail + s.options + pushes + command).out, has("push 201"));
  }
}

TEST_CASE("containers: what is missing or cannot be enforced is named, with the fix") {
  DockerScene s;
  CHECK_THAT(s.jail({"doctor"}).out, has("-p docker uses") && has("a range is there"));
  CHECK_THAT(s.jail({"explain", "-p", "docker", "true"}).out, has("Containers") && has("podman"));
  const auto refusal = [&](const Strings& options) {
    const Result result = s.docker_sh("echo ran", options);
    CHECK(result.code == 125);
    return result.err;
  };
  CHECK_THAT(refusal({"--isolation", "landlock"}), has("cannot run containers"));
  CHECK_THAT(refusal({"-p", s.write("~/log.toml", "audit.required = true")}),
             has("cannot be logged") && has("log.toml:1"));
  CHECK_THAT(refusal({"-p", s.write("~/up.toml", R"(containers.write = ["../x"])")}),
             has("within the project"));
  const auto rule = [&](const std::string& words) {
    return Strings{"-p", s.write("~/rule.toml",
                                 "command.rule = [{match = [" + words + "], action = 'deny'}]")};
  };
  CHECK_THAT(refusal(rule("'make'")), has("command rules cannot be applied") && has("rule.toml:1"));
  CHECK_THAT(s.docker_sh("docker push a", rule("'docker', 'push'")).err, has("not permitted"));
  s.link("out", s.home);
  CHECK_THAT(refusal({"-p", s.write("~/link.toml", R"(containers.write = ["out"])")}), has("link"));
  {
    const std::string open = "[ceiling]\nnetwork.host_ports = true\nenv.set = true\n";
    const OrgPolicy closed(open);
    CHECK_THAT(refusal({}), has("containers.enabled") && has("organisation"));
    OrgPolicy::write("policy.toml", open + "containers.enabled = true\n");
    CHECK(s.docker_sh("true"));
    OrgPolicy::write("policy.toml", open + "containers.enabled = true\naudit.programs = true\n");
    CHECK_THAT(refusal({}), has("cannot be logged") && has("policy.toml"));
    OrgPolicy::write("policy.toml", open + "containers.enabled = true\nlimits.memory = '2G'\n");
    CHECK_THAT(refusal({}), has("without a cgroup") && has("policy.toml"));
    OrgPolicy::write("profiles/acme.toml", "[[command.rule]]\nmatch = ['make']\naction = 'deny'\n");
    OrgPolicy::write("policy.toml", "profiles = ['acme']\n");
    CHECK_THAT(refusal({}), has("command rules cannot be applied") && has("acme.toml"));
  }

  Command by_root = s.jailed({"-p", "docker", "true"});
  by_root.env["XDG_STATE_HOME"] = s.path("~/.local/roots");
  by_root.before = [] { sys::check(::setresuid(0, 0, 0), "become root"); };
  CHECK_THAT(run(by_root).err, has("run jail as an ordinary user"));

  give_subordinate_ids(false);
  CHECK_THAT(s.jail({"doctor"}).out, has("/etc/subuid has no range") && has("usermod"));
  const Result alone = s.docker_sh("docker run --rm -u 0:0 " + s.image("redis") + " id -u");
  CHECK(alone.out == "0\n");
  CHECK_THAT(alone.err, has("no user but root") && has("usermod"));

  s.env["PATH"] = "/usr/bin:/bin";
  const auto without_podman =
      with_mounts("[ ! -e /usr/bin/podman ] || mount --bind /dev/null /usr/bin/podman");
  for (const Strings& words : {Strings{"doctor"}, Strings{"-p", "docker", "true"}}) {
    Command command = s.jailed(words);
    command.before = without_podman;
    const Result result = run(command);
    CHECK_THAT(result.out + result.err, has("not installed: podman") && has("apt-get install"));
    CHECK(result.code == (words.size() == 1 ? 0 : 125));
  }
}

TEST_CASE("containers: on a full disk, or with a broken store, the client gets the cause") {
  const DockerScene s;
  Command full = s.jailed(s.options + Strings{"docker", "pull", s.image("redis")});
  const std::string state = s.mkdir("~/.local/state");
  full.before =
      with_mounts(sys::format("mount -t tmpfs -o size=4m,uid={} small {}", kTestUser, state));
  const Result pulled = run(full);
  CHECK_FALSE(pulled);
  CHECK_THAT(pulled.err, has("a disk is full") && has("jail clean"));

  CHECK(s.docker_sh("docker pull " + s.image("redis")));
  s.prepare("cd ~/.local/state/jail/projects/*/containers-1/0/files; echo broken > storage/db.sql");
  // Podman listens before it reads its store, so the first connection may only be reset.
  const Result broken = s.docker_sh("docker ps || { sleep 0.5; docker ps; }");
  CHECK_FALSE(broken);
  CHECK_THAT(broken.err,
             has("Error response from daemon: jail: the container engine has stopped") &&
                 has("jail clean --containers"));
  CHECK(s.jail({"clean", "--containers", "--yes"}));
  CHECK(s.docker_sh("docker pull " + s.image("redis"), {"--ephemeral"}));
  CHECK(s.prepare("ls ~/.local/state/jail/projects/*/containers-1").empty());
}

}  // namespace jail::test::THIS_FILE
