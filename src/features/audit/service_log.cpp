#include "features/audit/service_log.h"

#include <fcntl.h>

#include "cli/target.h"
#include "sys/files.h"
#include "sys/format.h"
#include "terminal/tokenizer.h"

namespace jail::audit {
namespace {

sys::Fd open_log(const cli::Target& target, const std::string& name) {
  const std::string prefix = target.found.id + kServiceSuffix;
  sys::Strings names;
  for (const auto& file : target.registry.files_of(target.found)) {
    if (file == prefix + name) return sys::open_at(target.registry.folder(), file, O_RDONLY);
    if (file.starts_with(prefix)) names.push_back(file.substr(prefix.size()));
  }
  throw sys::Error(sys::format("session {} has no service called {}", target.found.label(), name),
                   names.empty() ? "it has none at all" : "it has: " + sys::join(names, ", "));
}

}  // namespace

int show_service_log(const std::string& session, const std::string& project,
                     const std::string& name, bool follow) {
  cli::Target target(session.empty() ? std::nullopt : std::optional(session), project);
  const sys::Fd log = open_log(target, name);
  terminal::Tokenizer tokens;
  for (bool last = !follow;; last = target.found.await_end(std::chrono::milliseconds(200))) {
    // If the file has shrunk, the supervisor has dropped its older half. Go on from its new end.
    const off_t size = sys::stat_of(log.get()).st_size;
    if (::lseek(log.get(), 0, SEEK_CUR) > size) ::lseek(log.get(), size, SEEK_SET);
    std::string text;
    tokens.feed(sys::read_all(log.get(), "the log"), [&](terminal::Token token) {
      // Colours and cursor movements are left out; any other sequence is shown as text.
      if (token.kind != terminal::Token::Kind::csi) text += token.bytes;
    });
    std::erase(text, '\r');
    cli::print(cli::printable_lines(text));
    if (last) return 0;
  }
}

}  // namespace jail::audit
