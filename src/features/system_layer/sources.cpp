#include "features/system_layer/sources.h"

#include <fcntl.h>

#include <algorithm>

#include "sandbox/in_root.h"
#include "sys/append.h"
#include "sys/files.h"
#include "sys/path.h"

namespace jail::system_layer {
namespace {

sys::Strings words_of(std::string line) {
  std::ranges::replace_if(
      line, [](char letter) { return letter == '\t' || letter == '\r'; }, ' ');
  return sys::split(line, ' ');
}

/// The one-line format of sources.list(5): "deb [OPTIONS] URI SUITE COMPONENT...".
sys::Strings uris_in_list(const std::string& text) {
  sys::Strings uris;
  for (std::string line : sys::split(text, '\n')) {
    line = line.substr(0, line.find('#'));
    const sys::Strings words = words_of(line);
    if (words.size() < 3 || (words[0] != "deb" && words[0] != "deb-src")) continue;
    const sys::Strings rest = words[1].starts_with('[') ? words_of(line.substr(line.find(']') + 1))
                                                        : sys::Strings{words[1]};
    if (!rest.empty()) uris.push_back(rest[0]);
  }
  return uris;
}

/// Its deb822 format.
sys::Strings uris_in_paragraphs(const std::string& text) {
  sys::Strings uris;
  std::map<std::string, sys::Strings> fields;
  std::string field;
  const std::string padded = text + "\n\n";
  for (size_t at = 0, end = 0; (end = padded.find('\n', at)) != std::string::npos; at = end + 1) {
    std::string line = padded.substr(at, end - at);
    if (line.starts_with('#')) continue;
    if (sys::trim(line).empty()) {
      const std::string enabled = sys::lower(sys::join(fields["enabled"], ""));
      if (!sys::contains({"no", "false", "off", "0", "disable", "without"}, enabled))
        sys::append(uris, fields["uris"]);
      fields.clear();
      continue;
    }
    if (line.front() != ' ' && line.front() != '\t') {
      field = sys::lower(sys::trim(line.substr(0, line.find(':'))));
      line = line.substr(line.find(':') + 1);
    }
    sys::append(fields[field], words_of(line));
  }
  return uris;
}

class Sources {
 public:
  Sources(const plan::PartialPlan& plan, std::string base, plan::Contribution& out)
      : plan_(plan),
        base_(std::move(base)),
        root_(sys::try_open(AT_FDCWD, base_, O_PATH)),
        out_(out) {}

  void add_all(const policy::Origin& origin) {
    if (!root_) return;
    sys::Strings files = {"/etc/apt/sources.list"};
    for (const auto& entry : sys::list_directory(root_.get(), "etc/apt/sources.list.d"))
      files.push_back("/etc/apt/sources.list.d/" + entry.name);
    for (const auto& file : files) {
      if (!file.ends_with(".list") && !file.ends_with(".sources")) continue;
      const auto parse = file.ends_with(".list") ? uris_in_list : uris_in_paragraphs;
      for (const auto& uri : parse(read(file))) add(uri, {file + ", for " + origin.str()});
    }
  }

 private:
  std::string read(const std::string& path) const {
    const sys::Fd file = sandbox::open_in(root_.get(), path, RESOLVE_NO_MAGICLINKS);
    if (!file) return {};
    const std::string real = sys::read_link(AT_FDCWD, sys::proc_path(file.get()));
    const bool is_commands = base_ == "/" && plan_.paths.is_writable(real);
    return is_commands ? "" : sys::read_file_at(AT_FDCWD, real).value_or("");
  }

  void add(const std::string& uri, const policy::Origin& origin) {
    const std::string path = uri.substr(uri.find(':') + 1);
    if (uri.starts_with("mirror+file:")) {
      for (const auto& line : sys::split(read(path), '\n')) {
        const sys::Strings words = words_of(line);
        if (!words.empty()) add_url(words[0], origin);
      }
    } else if (uri.starts_with("file:") || uri.starts_with("copy:")) {
      if (base_ == "/" && path.starts_with('/'))
        out_.filesystem.read_if_present.push_back({sys::normalize(path), origin});
    } else {
      add_url(uri.starts_with("mirror+") ? uri.substr(uri.find('+') + 1) : uri, origin);
    }
  }

  void add_url(const std::string& url, const policy::Origin& origin) try {
    const policy::Endpoint source = policy::parse_url_endpoint(url);
    if (sys::contains(seen_, source.str())) return;
    seen_.push_back(source.str());
    // A prepared system may be a stranger's image, so it opens nothing on the user's own network.
    const bool is_hosts = base_ == "/";
    if (!is_hosts && (source.host.is_loopback() || source.host.is_address())) return;
    if (source.host.is_loopback()) return out_.network.host_ports.push_back({source.port, origin});
    // A source on port 80 often redirects to 443, and a company's mirror has a private address.
    const auto pattern = source.port == 80 ? policy::HostPattern::parse(source.host.text())
                                           : policy::HostPattern(source);
    out_.network.allow.push_back({pattern, origin});
    if (is_hosts) out_.network.allow_private.push_back({policy::HostPattern(source), origin});
  } catch (const sys::Error&) {
    return;  // A transport such as cdrom, which the proxy does not carry.
  }

  const plan::PartialPlan& plan_;
  const std::string base_;
  sys::Fd root_;
  plan::Contribution& out_;
  sys::Strings seen_;
};

}  // namespace

void allow_sources(const plan::PartialPlan& plan, const std::string& base,
                   const policy::Origin& origin, plan::Contribution& out) {
  Sources(plan, "/", out).add_all(origin);
  if (base != "/") Sources(plan, base, out).add_all(origin);
}

}  // namespace jail::system_layer
