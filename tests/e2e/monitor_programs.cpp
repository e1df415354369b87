// What programs expect of files holds when the write monitor makes their calls.

#include <csignal>

#include "support/catch.h"
#include "support/repo_scene.h"
#include "support/scene.h"
#include "sys/files.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

/// Each case runs at both levels, with undo on.
class Monitored : public Scene {
 public:
  Monitored() : level_(GENERATE("full", "landlock")) { UNSCOPED_INFO("level " << level_); }

  Strings options() const { return {"--isolation", level_, "--snapshot"}; }

  /// Runs `argv` without jail and in one, each time in an empty folder.
  void check_output(const Strings& argv, const std::string& expected) const {
    Command bare = command(argv);
    bare.directory = mkdir("~/bare");
    Command inside = jailed(options() + argv);
    for (const Command* each : {&bare, &inside}) {
      const Result result = run(*each);
      CAPTURE(level_, each->argv[0], result.err);
      CHECK(result.code == 0);
      CHECK(result.out == expected);
    }
  }

 private:
  std::string level_;
};

/// The command for a Python program. attempt(f, ...) gives "ok", or the name of the errno.
Strings python(const std::string& program) {
  return {"/usr/bin/python3", "-uc", R"(
import ctypes, errno, os, signal, socket, sys, threading
libc = ctypes.CDLL(None, use_errno=True)
def attempt(function, *arguments, **options):
    try:
        function(*arguments, **options)
        return "ok"
    except OSError as error:
        return errno.errorcode[error.errno]
def write(path, text):
    with open(path, "w") as file:
        file.write(text)
def mode(path):
    return oct(os.lstat(path).st_mode & 0o7777)
)" + program};
}

TEST_CASE("SQLite in WAL mode is shared with a process outside") {
  const Monitored s;
  const std::string connect = R"(
import sqlite3
db = sqlite3.connect("data.db", isolation_level=None, timeout=100)
)";
  Process inside(s.jailed(s.options() + python(connect + R"(
print(*db.execute("pragma journal_mode=wal").fetchone())
db.execute("create table t as select 'inside' as who")
print(*sorted(os.listdir()))
input()
print(*(who for who, in db.execute("select who from t")))
db.close()
)")));
  CHECK(inside.read_line() == "wal");
  CHECK(inside.read_line() == "data.db data.db-shm data.db-wal");
  CHECK(s.host(python(connect + "db.execute(\"insert into t values ('outside')\")")));
  CHECK(inside.finish("\n").out == "inside outside\n");
  CHECK(s.prepare("ls") == "data.db\n");
  CHECK(s.host(python(connect + "print(*db.execute('pragma integrity_check').fetchone())")).out ==
        "ok\n");
}

TEST_CASE("a Unix socket in the project has its name, its mode and its owner's pid") {
  Monitored().check_output(python(R"(
os.umask(0o027)
os.mkdir("run")
server = socket.socket(socket.AF_UNIX)
server.bind("run/socket")
server.listen()
print(server.getsockname(), mode("run/socket"))
print(attempt(socket.socket(socket.AF_UNIX).bind, "run/socket"))
client = socket.socket(socket.AF_UNIX)
client.connect("run/socket")
client.send(b"hello")
print(server.accept()[0].recv(5), client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED) == os.getpid())
)"),
                           "run/socket 0o750\nEADDRINUSE\nb'hello' True\n");
}

TEST_CASE("undo removes a socket that the run has left, and none of the user's") {
  const Monitored s;
  const auto bind = [](const std::string& names) {
    return python("for name in " + names + ": socket.socket(socket.AF_UNIX).bind(name)");
  };
  REQUIRE(s.host(bind("['mine']")));
  REQUIRE(s.jail(s.options() + Strings{"sh", "-c", "chmod 700 mine; mkdir run; exec \"$@\"", "-"} +
                 bind("'run/left', 'replaced'")));
  s.prepare("mv replaced old");
  REQUIRE(s.host(bind("['replaced']")));
  CHECK_THAT(s.jail({"undo", "--yes"}).err, has("replaced"));
  CHECK(s.prepare("ls") == "mine\nold\nreplaced\n");
}

TEST_CASE("opening a FIFO waits for its reader, holds up no other write, and yields to a signal") {
  Monitored().check_output(python(R"(
os.mkfifo("fifo")
print(attempt(os.open, "fifo", os.O_WRONLY | os.O_NONBLOCK))
writer = threading.Thread(target=write, args=("fifo", "through"))
writer.start()
for number in range(50):
    write(f"file{number}", "")
with open("fifo") as fifo:
    print(fifo.read())
writer.join()
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
print(libc.open(b"fifo", os.O_WRONLY), errno.errorcode[ctypes.get_errno()])
signal.setitimer(signal.ITIMER_REAL, 0)
)"),
                           "ENXIO\nthrough\n-1 EINTR\n");
}

TEST_CASE("a watcher on either side sees the same events as without jail") {
  const Strings watcher = python(R"(
import struct
KINDS = {2: "modify", 8: "close", 0x40: "from", 0x80: "to", 0x100: "create", 0x200: "delete"}
events = os.fdopen(libc.inotify_init(), "rb")
libc.inotify_add_watch(events.fileno(), b"src", sum(KINDS))
print("watching")
name = ""
while name != "end":
    _, mask, _, size = struct.unpack("iIII", events.read(16))
    name = events.read(size).rstrip(b"\0").decode()
    print(KINDS[mask & 0xfff], name, end=", ")
)");
  const Strings edit = {"sh", "-ec",
                        "cd src; echo two >> a; echo new > b; mv b a; rm c; mkdir d; mkdir end"};
  const std::string jailed = GENERATE("neither", "watcher", "editor");
  CAPTURE(jailed);
  const Monitored s;
  s.write("src/a", "one\n");
  s.write("src/c", "one\n");
  const auto as = [&](const std::string& role, const Strings& argv) {
    return role == jailed ? s.jailed(s.options() + argv) : s.command(argv);
  };
  Process watching(as("watcher", watcher));
  REQUIRE(watching.read_line() == "watching");
  CHECK(run(as("editor", edit)));
  const Strings events = sys::split(watching.finish().out, ',');
  CHECK(events == Strings{"modify a", " close a", " create b", " modify b", " close b", " from b",
                          " to a", " delete c", " create d", " create end", " "});
}

TEST_CASE("an editor that saves by rename works on either side, and is undone only inside") {
  const Monitored s;
  s.write("inner", "one\n", 0750);
  s.write("outer", "one\n");
  // As sed does it, and then as Vim does.
  PausedJail jail(s,
                  "sed -i s/one/two/ inner; mv inner inner~; cp -p inner~ inner; rm inner~; "
                  "cat outer > /dev/null",
                  "cat outer", s.options());
  CHECK(s.prepare("cat inner; stat -c %a inner; ls") == "two\n750\ninner\nouter\n");
  s.prepare("sed -i s/one/mine/ outer");
  CHECK(jail.go_on().out == "mine\n");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK(s.prepare("cat inner outer; stat -c %a inner") == "one\nmine\n750\n");
}

TEST_CASE("no call gives a file the setuid or setgid bit") {
  const Strings program = python(R"(
write("file", "")
file = os.open("file", os.O_RDONLY)
for bits in 0o4755, 0o2755:
    print(attempt(os.chmod, "file", bits), attempt(os.fchmod, file, bits),
          attempt(os.chmod, f"/proc/self/fd/{file}", bits),
          attempt(os.open, f"made{bits}", os.O_CREAT, bits), attempt(os.mknod, f"node{bits}", bits),
          attempt(os.open, ".", os.O_TMPFILE | os.O_WRONLY, bits))
os.mkdir("shared")
os.chmod("shared", 0o2775)
print(mode("shared"))
)");
  const Monitored s;
  const std::string find = "find . -type f -perm /6000";
  CHECK(s.jail(s.options() + program).out ==
        "EPERM EPERM EPERM EPERM EPERM EPERM\nEPERM EPERM EPERM EPERM EPERM EPERM\n0o2775\n");
  CHECK(s.prepare(find).empty());
  s.prepare("rm -r ./*");
  CHECK(s.host(program).out == "ok ok ok ok ok ok\nok ok ok ok ok ok\n0o2775\n");
  CHECK_FALSE(s.prepare(find).empty());
}

TEST_CASE("paths through /proc/self and /dev/fd mean the caller's own files") {
  Monitored().check_output(python(R"(
os.mkdir("folder")
folder = os.open("folder", os.O_PATH)
write(f"/proc/self/fd/{folder}/a", "one")
os.rename(f"/dev/fd/{folder}/a", "/proc/self/cwd/b")
thread = threading.Thread(target=write, args=(f"/proc/thread-self/fd/{folder}/c", ""))
thread.start()
thread.join()
print(os.listdir("folder"))

file = os.open("b", os.O_RDONLY)
os.unlink("b")
write(f"/proc/self/fd/{file}", "deleted")
memory = os.memfd_create("memory")
write(f"/proc/{os.getpid()}/fd/{memory}", "memory")
reader, writer = os.pipe()
write(f"/dev/fd/{writer}", "pipe")
print(os.read(file, 9), os.read(memory, 9), os.read(reader, 9))

os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT), 2)
write("/dev/stderr", "logged")
write("/dev/null", "nothing")
print(open("log").read(), attempt(write, "/proc/self/fd/99", ""))
)"),
                           "['c']\nb'deleted' b'memory' b'pipe'\nlogged ENOENT\n");
}

TEST_CASE("a file from O_TMPFILE can be given a name, and undo removes that") {
  const Monitored s;
  s.check_output(python(R"(
here = os.open(".", os.O_PATH)
for name, flags in ("named", 0), ("never", os.O_EXCL):
    file = os.open(".", os.O_TMPFILE | os.O_WRONLY | flags, 0o666)
    os.write(file, b"text")
    print(attempt(os.link, f"/proc/self/fd/{file}", name, dst_dir_fd=here))
print(os.listdir(), mode("named"), open("named").read())
)"),
                 "ok\nENOENT\n['named'] 0o644 text\n");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK_FALSE(s.exists("named"));
}

TEST_CASE("a process that is not dumpable can write, as ssh-agent and gpg do") {
  Monitored().check_output(python(R"(
PR_SET_DUMPABLE = 4
libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
os.umask(0o077)
os.mkdir("folder")
folder = os.open("folder", os.O_RDONLY)
file = os.open("a", os.O_WRONLY | os.O_CREAT, dir_fd=folder)
os.fchmod(file, 0o640)
os.rename("a", "b", src_dir_fd=folder)
write(f"/proc/self/fd/{file}", "text")
socket.socket(socket.AF_UNIX).bind("folder/socket")
print(mode("folder"), mode("b"), open("b").read(), os.listdir("folder"))
)"),
                           "0o700 0o640 text ['socket']\n");
}

TEST_CASE("a program runs as soon as it is written, and cannot be written while it runs") {
  Monitored().check_output(python(R"(
import subprocess
program = open("/bin/cat", "rb").read()
for number in range(100):
    name = f"./program{number}"
    file = os.open(name, os.O_WRONLY | os.O_CREAT, 0o755 if number % 2 else 0o644)
    os.write(file, program)
    os.close(file)
    if number % 2 == 0:
        os.chmod(name, 0o755)
    subprocess.run([name, "/dev/null"], check=True)
with subprocess.Popen([name], stdin=subprocess.PIPE):
    print(attempt(os.open, name, os.O_WRONLY), attempt(os.truncate, name, 0))
with open(name, "ab"):
    print(attempt(subprocess.run, [name]))
)"),
                           "ETXTBSY ETXTBSY\nETXTBSY\n");
}

TEST_CASE("the caller's limits on descriptors and file size hold") {
  Monitored().check_output(python(R"(
import resource
write("kept", "text")
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
print(attempt(os.truncate, "kept", 2000))
resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))
while attempt(os.dup, 1) == "ok":
    pass
print(attempt(write, "kept", ""), attempt(write, "new", ""))
print(os.path.getsize("kept"), os.path.exists("new"))
)"),
                           "EFBIG\nEMFILE EMFILE\n4 False\n");
}

/// The write monitor among the descendants of `process`, or 0.
// NOLINTNEXTLINE(misc-no-recursion): a jail's tree of processes is shallow.
pid_t monitor_beneath(pid_t process) {
  const std::string folder = sys::format("/proc/{}", process);
  if (sys::read_file(folder + "/comm") == "jail-monitor\n") return process;
  const auto children = sys::read_file(sys::format("{}/task/{}/children", folder, process));
  for (const auto& child : sys::split(children.value_or(""), ' ')) {
    if (const pid_t found = monitor_beneath(std::stoi(child)); found != 0) return found;
  }
  return 0;
}

TEST_CASE("if the monitor dies, nothing more is written and the run ends") {
  const Monitored s;
  PausedJail jail(s, "echo one > before", "echo two > after; echo two > .envrc; exec sleep 600",
                  s.options());
  const pid_t monitor = monitor_beneath(jail.pid());
  REQUIRE(monitor != 0);
  REQUIRE(::kill(monitor, SIGKILL) == 0);
  const Result result = jail.go_on();
  CHECK(result.code != 0);
  // At the level landlock it is the parent of init, which dies with it.
  CHECK_THAT(result.err, has("monitor") || has("init was killed"));
  CHECK(s.prepare("ls -A") == "before\n");
  CHECK(s.jail({"undo", "--yes"}));
  CHECK_FALSE(s.exists("before"));
}

}  // namespace
}  // namespace jail::test::THIS_FILE
