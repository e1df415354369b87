#include "support/agent_model.h"

#include "support/certificates.h"
#include "sys/files.h"
#include "sys/format.h"
#include "sys/hash.h"

namespace jail::test {
namespace {

/// Makes an authority that the scene trusts and a certificate from it. Returns the mock's options.
Strings tls_options(Scene& scene, const Strings& hosts) {
  const std::string folder = scene.mkdir(scene.root + "/tls");
  make_certificates(scene, folder, hosts);
  scene.env["NODE_EXTRA_CA_CERTS"] = scene.env["SSL_CERT_FILE"] = folder + "/ca.pem";
  return {"--port", "443", "--cert", folder + "/server.pem", "--key", folder + "/server.key"};
}

}  // namespace

MockModel::MockModel(const Scene& scene, const std::string& command)
    : MockModel(scene, command, {}, {"localhost"}) {}

MockModel::MockModel(Scene& scene, const std::string& command, const Strings& hosts)
    : MockModel(scene, command, tls_options(scene, hosts), hosts) {}

MockModel::MockModel(const Scene& scene, const std::string& command, const Strings& options,
                     const Strings& hosts)
    : log_(sys::format("{}/model-{}.jsonl", scene.root, sys::random_hex(4))),
      names_("127.0.0.1", sys::join(hosts, " ")),
      server_(scene.command(Strings{"python3", sys::format("{}/tests/mocks/model.py", kSourceDir),
                                    "--command", command, "--log", log_} +
                            options)),
      port_(server_.read_line()) {}

std::string MockModel::url(const std::string& host) const {
  return sys::format("http://{}:{}", host, port_);
}

std::string MockModel::requests() const { return sys::read_file(log_).value_or(""); }

}  // namespace jail::test
