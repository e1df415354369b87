#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include <fcntl.h>
#include "sandbox/identity.h"
#include "sandbox/seccomp_notify.h"
#include "support/catch.h"
#include "support/container.h"
#include "support/net_lab.h"
#include "support/org_policy.h"
#include "support/sessions.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::test::THIS_FILE {
namespace {

using Json = nlohmann::json;

std::string log_path(const Scene& s) {
  const Result result = s.jail({"log", "--path"});
  REQUIRE(result);
  return std::string(sys::trim(result.out));
}

/// The latest log's records of one event, each cut down to `keys`, as compact JSON.
std::string records(const Scene& s, const std::string& event, const Strings& keys) {
  std::string text;
  for (const auto& line : sys::split(s.read(log_path(s)), '\n')) {
    const Json record = Json::parse(line);
    if (record["event"] != event) continue;
    Json values = Json::array();
    for (const auto& key : keys) values.push_back(record.value(key, Json()));
    text += (keys.size() == 1 ? values[0] : values).dump();
  }
  return text;
}

Strings with(const Scene& s, const std::string& profile) {
  return {"-p", s.write("~/p.toml", profile)};
}

}  // namespace

TEST_CASE(
    "log: it holds the policy, each program, held paths and the exit, out of the jail's reach") {
  const Scene s;
  const std::string script = "env -C /usr cat /dev/null; no-such-program; echo x > .envrc; exit 3";
  CHECK(s.jail_sh(script, {"--allow", "a.test", "--report", "report.json"}).code == 3);
  CHECK(records(s, "exec", {"argv"}) ==
        Json({"sh", "-c", script}).dump() +
            R"(["env","-C","/usr","cat","/dev/null"]["cat","/dev/null"])");
  CHECK_THAT(records(s, "exec", {"path", "cwd"}), has(R"(["/usr/bin/cat","/usr"])"));
  CHECK_THAT(records(s, "start", {"policy"}),
             has(R"({"host":"a.test","origin":"--allow","rule":"allow"})"));
  CHECK(records(s, "held", {"path"}) == R"(".envrc")");
  CHECK(records(s, "exit", {"seq", "exit_code"}) == "[6,3]");
  const std::string path = log_path(s);
  CHECK(s.prepare("stat -c %a " + path) == "600\n");
  const std::string head = Json::parse(s.read("report.json"))["log_head"];
  CHECK(s.jail({"log", "--head", head}).out == "intact: 6 records\nhead " + head + "\n");

  const std::string before = s.read(path);
  const Result attack =
      s.jail_sh(sys::format("cat {0}; echo x >> {0}; rm {0}; jail log", path), {"--write", "~"});
  CHECK(attack.out.empty());
  CHECK(s.read(path) == before);
  CHECK(s.jail({"--timeout", "0.1", "sleep", "600"}).code == 124);
  CHECK(records(s, "limit", {"limit"}) == R"("timeout")");
}

TEST_CASE("log: a program is seen however it is started") {
  const Scene s;
  s.link("self", "/proc/self/fd");
  CHECK(s.jail({"python3", "-c", R"(
import ctypes, os, subprocess
fd = os.memfd_create("x", 0)
os.write(fd, open("/bin/true", "rb").read())
ctypes.CDLL(None).prctl(4, 0)  # Not dumpable.
for path in f"/proc/self/fd/{fd}", f"/dev/fd/{fd}", f"self/{fd}":
    subprocess.run(["disguise", path], executable=path, pass_fds=[fd], check=True)
subprocess.run(["true"] + ["word"] * 20000, check=True)
os.execve(fd, ["by-descriptor"], {}))"}));
  CHECK(network::count(records(s, "exec", {"argv"}), "[\"disguise\",") == 3);
  CHECK_THAT(records(s, "exec", {"truncated"}), has("true"));
  CHECK_THAT(s.jail({"log"}).out, has("by-descriptor  (/") && has("more bytes"));
}

TEST_CASE("log: an execve whose arguments cannot be read is recorded, whoever makes it") {
  const Scene s;
  const Sessions sessions(s);
  const std::string level = GENERATE("full", "landlock");
  // By a program itself, by its child, by its sibling and by an orphan, which init has adopted.
  const Strings calls = {"python3", "-c",
                         sys::format(R"(
import ctypes, os, time
libc = ctypes.CDLL(None)
libc.prctl(4, 0)  # Not dumpable.
done, held = os.pipe()
def call(is_child):
    if is_child:
        libc.execve(None, None, None)
        os._exit(0)
libc.execve(None, None, None)
call(os.fork() == 0)
call(libc.syscall({}, {}, 0, 0, 0, 0) == 0)
if os.fork() == 0:
    parent = os.getpid()
    if os.fork() != 0:
        os._exit(0)
    while os.getppid() == parent:
        time.sleep(0.01)
    call(True)
os.close(held)
os.read(done, 1))",
                                     SYS_clone, CLONE_PARENT | SIGCHLD)};
  const auto unreadable = [&] {
    return network::count(records(s, "exec", {"unreadable"}), "true");
  };
  CHECK(s.jail(Strings{"--isolation", level} + calls));
  CHECK(unreadable() == 4);

  sessions.start("dev", {"--isolation", level, "sleep", "600"});
  CHECK(s.jail({"enter", "dev", "--", "true"}));
  CHECK(unreadable() == 0);
  CHECK(s.jail(Strings{"enter", "dev", "--"} + calls));
  CHECK(unreadable() == 4);
}

TEST_CASE("log: where another program has the seccomp listener, it says what it does not record") {
  const Scene s;
  Command command = s.jailed({"env", "echo", "ran"});
  command.before = hold_the_listener;
  CHECK(run(command).out == "ran\n");
  CHECK(records(s, "unwatched", {"kind"}) == R"("exec")");
  CHECK(records(s, "exec", {"argv"}) == R"(["env","echo","ran"])");
}

TEST_CASE("log: connections and requests have their verdict, and no secret is in it") {
  network::NetLab s;
  s.env["ACME_TOKEN"] = "real-token-0123456789";
  s.env["ACME_REGION"] = "passed-value";
  const Strings options =
      with(s,
           "env = { pass = ['ACME_REGION'], set = { MODE = 'set-value' } }\n"
           "credential = [{ env = 'ACME_TOKEN', hosts = ['a.test'] }]\n[network]\n" +
               network::allowing("a.test") + "rule = [{ host = 'a.test', methods = ['GET'] }]");
  const Result result =
      s.jail_sh(R"(curl -s -H "X: $ACME_REGION $MODE" "http://me:hunter2@a.test/x?q=query-value"
      curl -s -d x "a.test/y?q=query-value"; curl -s b.test; curl -s --noproxy '*' aa.test
      true real-token-0123456789 http://b.test/x,http://me:hunter2@b.test/)",
                options);
  CHECK_THAT(result.out, has("hello a.test"));
  CHECK_THAT(records(s, "connect", {"host", "port", "allowed", "rule"}),
             has(R"(["a.test",80,true,")" + s.path("~/p.toml:4")) &&
                 has(R"(["b.test",80,false,"no profile allows it"])") &&
                 has(R"(["aa.test",0,false)"));
  CHECK(records(s, "request", {"host", "method", "path", "allowed"}) ==
        R"(["a.test","GET","/x",true]["a.test","POST","/y",false])");
  const std::string log = s.read(log_path(s));
  CHECK_THAT(log, has("X: $ACME_REGION $MODE") && has("http://...@a.test/x?..."));
  for (const char* secret : {"real-token", "passed-value", "set-value", "query-value", "hunter2"})
    CHECK_THAT(log, !has(secret));
  CHECK_THAT(s.jail({"log"}).out, has("BLOCKED b.test:80") && has("BLOCKED POST a.test:80/y"));
}

TEST_CASE("log: it holds no value from a project's file that is not trusted") {
  const Scene s;
  s.write(".jail.toml", R"(env.set.MODE = "s3cret"
service = [{ name = "web", command = ["true"], env = { TOKEN = "s3cret" } }])");
  CHECK_THAT(s.jail({"true"}).err, has("env.set.MODE") && !has("s3cret"));
  CHECK_THAT(s.read(log_path(s)), has("TOKEN") && !has("s3cret"));
  CHECK_THAT(s.jail({"trust"}).out, has("s3cret"));
}

TEST_CASE("log: --verify finds an edited, removed or reordered record, and a cut tail") {
  const Scene s;
  REQUIRE(s.jail_sh("env true; env false; true"));
  const std::string path = log_path(s);
  const std::pair<const char*, const char*> changes[] = {
      {"sed '4s/true/evil/'", "line 4: its hash"}, {"sed 3d", "line 3: record 4"},
      {"sed '2{h;d};3G'", "line 2: record 3"},     {"sed 1d", "line 1"},
      {"sed '$d'", "exit record is missing"},      {"head -c -20", "torn"},
      {"sed '$p'", "after the exit record"},       {"sed '3s/.*/junk/'", "not a record"},
      {"head -c 0", "exit record is missing"}};
  for (const auto& [change, message] : changes) {
    CAPTURE(change);
    s.prepare(sys::format("{} < {} > copy.jsonl", change, path));
    const Result result = s.jail({"log", "--verify", "copy.jsonl"});
    CHECK(result.code == 1);
    CHECK_THAT(result.out, has(message));
    CHECK(s.jail({"log", "copy.jsonl", "--html", "page.html"}));
  }
  CHECK(Json::parse(s.jail({"log", "--verify", "--json"}).out)["state"] == "intact");
  CHECK(s.jail({"log", "--head", std::string(64, '0')}).code == 1);
  // As docs/formats.md describes the chain.
  CHECK(s.host({"python3", "-c", R"(
import hashlib, json, sys
head = ""
for line in open(sys.argv[1]):
    head = hashlib.sha256((head + line[:line.rindex(',"hash":')]).encode()).hexdigest()
    assert head == json.loads(line)["hash"])",
                path}));
}

TEST_CASE("log: it can be followed, and it survives SIGKILL and a torn line") {
  const Scene s;
  Process run(s.jailed({"sh", "-c", "echo $JAIL_SESSION; read x; env echo later; read x"}));
  const std::string session = run.read_line();
  CHECK_THAT(s.jail({"log", "--verify", session.substr(0, 6)}).out, has("live"));
  Process follower(s.jailed({"log", "--follow", session}));
  CHECK_THAT(follower.read_line(), has(session));
  run.write("\n");
  CHECK(run.read_line() == "later");
  while (follower.read_line().find("exec     echo later") == std::string::npos) {
  }
  run.signal(SIGKILL);
  CHECK_THAT(follower.finish().err, has("jail was killed"));
  s.prepare(R"(printf '{"seq":5,"ti' >> )" + log_path(s));
  const Result shown = s.jail({"log"});
  CHECK(shown);
  CHECK_THAT(shown.out, has("exec     echo later"));
  CHECK_THAT(shown.err, has("last line is torn") && has("4 records"));
  CHECK_THAT(s.jail({"log", "--list"}).out, has(session));
  CHECK(s.jail({"log", "nosuch"}).code == 125);
}

TEST_CASE("log: text from inside stays text in the file, the terminal and the page") {
  const Scene s;
  const std::string odd =
      "\033[2J\n\xff\xe2\x80\xae</td><script>alert(1)</script>\"\\ \xf0\x9f\x98\x80";
  REQUIRE(s.jail({"env", "true", odd}));
  CHECK(Json::parse("[" + records(s, "start", {"argv"}) + "]")[0][2] ==
        "\033[2J\n\\xff" + odd.substr(odd.find('\xe2')));
  CHECK(std::ranges::all_of(s.read(log_path(s)),
                            [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  CHECK_THAT(s.jail({"log"}).out, has(R"(\x1b[2J\x0a\xff\xe2\x80\xae</td>)") && !has("\033"));
  REQUIRE(s.jail({"log", "--html", "page.html"}));
  CHECK_THAT(s.read("page.html"), has("alert(1)") && !has("<script") && !has("\033") &&
                                      !has("src=") && has("Log intact"));
}

TEST_CASE("log: the page puts the last event last, also after a leap of the clock") {
  const Scene s;
  REQUIRE(s.jail({"env", "true"}));
  std::string log = s.read(log_path(s));
  log.replace(log.find(R"("time":")") + 8, 4, "0001");
  s.write(log_path(s), log);
  s.jail({"log", "--html", "page.html"});
  CHECK_THAT(s.read("page.html"), has("left:99") && !has("left:-"));
}

TEST_CASE("log: a flood is counted, and hides nothing new") {
  const Scene s;
  CHECK(
      s.jail_sh("w=$(printf %050000d 0); for i in $(seq 50); do /bin/true $w; done; /bin/true news",
                with(s, "audit.max_megabytes = 1")));
  CHECK(s.read(log_path(s)).size() < 1 << 20);
  CHECK(records(s, "dropped", {"kind", "count"}).ends_with(R"(["exec",38])"));
  CHECK_THAT(records(s, "exec", {"argv"}), has("\"news\"]"));
  CHECK(s.jail({"log", "--verify"}));
}

TEST_CASE("log: if it cannot be written jail says so, and stops a run that requires it") {
  const Scene s;
  const bool required = GENERATE(false, true);
  const Strings options = with(s, sys::format("audit.required = {}", required));
  Command filling =
      s.jailed(options + Strings{"sh", "-c", "/bin/true $(printf %060000d 0) && touch ran"});
  filling.before = with_mounts(sys::format("mount -t tmpfs -o size=48k,mode=777 tmpfs {}",
                                           s.mkdir("~/.local/state/jail/logs")));
  const Result full = run(filling);
  CHECK(full.code == (required ? 125 : 0));
  CHECK(s.exists("ran") == !required);
  CHECK_THAT(full.err,
             has("No space left") && has(required ? "p.toml:1 requires" : "not fully logged"));

  Command closed = s.jailed(options + Strings{"touch", "started"});
  closed.before = with_mounts("mount -t tmpfs -o ro tmpfs " + s.path("~/.local/state/jail/logs"));
  CHECK_THAT(run(closed).err, has("Read-only file system"));
  CHECK(s.exists("started") == !required);
}

TEST_CASE("log: only the user can turn it off, and not under an org's ceiling") {
  const Scene s;
  const Strings off = with(s, "audit.enabled = false");
  CHECK(s.jail(off + Strings{"true"}));
  CHECK(s.jail({"log"}).code == 125);
  s.write(".jail.toml", "audit = { enabled = false, programs = false }");
  CHECK(s.jail({"env", "true"}));
  CHECK(records(s, "exec", {"argv"}) == R"(["env","true"]["true"])");
  CHECK(s.jail(with(s, "audit.programs = false") + Strings{"env", "true"}));
  CHECK(records(s, "exec", {"argv"}) + records(s, "unwatched", {"kind"}) ==
        R"(["env","true"]"exec")");
  const OrgPolicy org("[ceiling]");
  CHECK(s.jail(with(s, "audit.enabled = false") + Strings{"true"}).code == 125);
}

TEST_CASE("log: with audit.files, changes are written as they happen") {
  const Scene s;
  s.write("old/a", "");
  s.write("old/b", "");
  Process run(s.jailed(
      with(s, "audit.files = true") +
      Strings{"sh", "-c",
              "echo >> old/a; rm old/b; echo done; read x; mkdir -p new/deep; echo > new/deep/c"}));
  run.read_line();
  CHECK(eventually([&] {
    return records(s, "file", {"path", "change"}) == R"(["old/a","changed"]["old/b","deleted"])";
  }));
  CHECK(run.finish("\n"));
  CHECK_THAT(records(s, "file", {"path", "change"}), has(R"(["new/deep/c","added"])"));
}

TEST_CASE("log: old logs are pruned once a day, but never a live one") {
  const Scene s;
  REQUIRE(s.jail({"true"}));
  const std::string old = log_path(s);
  Process live(s.jailed({"sh", "-c", "echo; read x"}));
  live.read_line();
  const std::string running = log_path(s);
  REQUIRE(s.jail({"true"}));
  const std::string recent = log_path(s);
  s.prepare(
      sys::format("touch -d '31 days ago' {} {}; touch -d '29 days ago' {}", old, running, recent));
  REQUIRE(s.jail({"true"}));
  CHECK(s.exists(old));
  s.prepare(sys::format("touch -d '2 days ago' {}/pruned", sys::parent_of(old)));
  REQUIRE(s.jail({"true"}));
  CHECK_FALSE(s.exists(old));
  CHECK((s.exists(running) && s.exists(recent)));
}

}  // namespace jail::test::THIS_FILE
