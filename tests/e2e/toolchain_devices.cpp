#include "support/catch.h"
#include "support/scene.h"
#include "sys/format.h"

namespace jail::test::THIS_FILE {
namespace {

// There is no GPU here. The nodes have a GPU's names and the numbers of /dev/zero, in a /dev and a
// /sys that only the child sees.
constexpr const char* kMakeGpu = R"(
  mount -t tmpfs -o mode=0755 none /dev
  mkdir /dev/dri
  for node in null:3 zero:5 full:7 random:8 urandom:9 dri/renderD128:5 dri/card0:5 nvidia0:5 \
      nvidiactl:5 nvidia-modeset:5 kfd:5 video0:5; do
    mknod -m 666 /dev/${node%:*} c 1 ${node#*:}
  done
  mknod -m 666 /dev/tty c 5 0
  mount -t tmpfs -o mode=0755 none /sys
  card=devices/pci0000:00/0000:00:02.0
  cd /sys
  mkdir -p $card/drm/renderD128 devices/pci0000:00/disk dev/char class/drm bus/pci/devices module/nvidia
  echo 0x8086 > $card/vendor
  echo live > module/nvidia/initstate
  echo serial > devices/pci0000:00/disk/serial
  (umask 077; echo memory > $card/resource0)
  ln -s ../.. $card/drm/renderD128/device
  ln -s ../../$card/drm/renderD128 dev/char/1:5
  ln -s ../../$card/drm/renderD128 class/drm/renderD128
  ln -s ../../../$card bus/pci/devices/0000:00:02.0)";

constexpr const char* kLook = R"(
  for node in dri/renderD128 nvidia0 nvidiactl kfd dri/card0 nvidia-modeset video0; do
    test -c /dev/$node && echo > /dev/$node && echo $node
  done
  cd /sys
  cat dev/char/1:5/device/vendor class/drm/renderD128/device/vendor bus/pci/devices/*/vendor \
    module/nvidia/initstate devices/pci0000:00/disk/serial bus/pci/devices/*/resource0)";

std::string with_gpu(Command command) {
  command.before = with_mounts(kMakeGpu);
  return run(command).out;
}

constexpr const char* kServe = R"(
import socket, sys
server = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
print(flush=True)
for _ in range(9):
    with server.accept()[0] as client:
        client.sendall(b"answered")
)";

constexpr const char* kCall = R"(
import socket, sys
client = socket.socket(socket.AF_UNIX)
client.connect(sys.argv[1])
print(client.recv(99).decode())
)";

}  // namespace

TEST_CASE("devices = gpu passes render and compute nodes, and their part of /sys") {
  const Scene s;
  const auto gpu = s.write("~/gpu.toml", "filesystem.devices = ['gpu']");
  const std::string outside = with_gpu(s.command({"sh", "-c", kLook}));
  CHECK_THAT(outside, has("card0") && has("video0") && has("serial"));
  if (running_as_root()) CHECK_THAT(outside, has("memory"));
  CHECK(with_gpu(s.jailed({"sh", "-c", std::string("echo ran;") + kLook})) == "ran\n");
  CHECK(with_gpu(s.jailed({"-p", gpu, "sh", "-c", kLook})) ==
        "dri/renderD128\nnvidia0\nnvidiactl\nkfd\n0x8086\n0x8086\n0x8086\nlive\n");
  CHECK_THAT(with_gpu(s.jailed({"explain", "-p", gpu})), has("/dev/nvidia0"));
  CHECK(s.jail({"-p", gpu, "true"}));
}

TEST_CASE("a socket is passed alone, with a warning if it is Docker's or its kin's") {
  const Scene s;
  const std::string name = GENERATE("db.sock", "docker.sock", "podman.sock", "bus");
  const std::string socket = s.mkdir("~/run") + "/" + name;
  const std::string other = s.path("~/run/other.sock");
  Process server(s.command({"python3", "-c", kServe, socket}));
  Process other_server(s.command({"python3", "-c", kServe, other}));
  server.read_line();
  other_server.read_line();
  const auto profile = s.write("~/p.toml", sys::format("filesystem.sockets = ['{}']", socket));
  const Strings call = {"python3", "-c", kCall};

  const Result result = s.jail(Strings{"-p", profile} + call + Strings{socket});
  CHECK(result.out == "answered\n");
  if (name == "db.sock") {
    CHECK(result.err.empty());
  } else {
    CHECK_THAT(result.err, has(name + " is a way out of the jail") && has("p.toml:1"));
  }
  CHECK(!s.jail(call + Strings{socket}));
  CHECK(s.host(call + Strings{other}).out == "answered\n");
  CHECK(!s.jail(Strings{"-p", profile} + call + Strings{other}));
}

}  // namespace jail::test::THIS_FILE
