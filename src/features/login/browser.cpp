#include "features/login/browser.h"

#include "host/exec.h"

namespace jail::login {
namespace {

constexpr const char* kUrlPlaceholder = "%s";

/// Command lines to try, in order.
sys::Strings openers(const sys::Environment& host) {
  const auto has = [&](const char* name) { return !sys::value_of(host, name).empty(); };
  sys::Strings lines = sys::split(sys::value_of(host, "BROWSER"), ':');
  if (has("WSL_DISTRO_NAME")) lines.emplace_back("wslview");
  if (has("DISPLAY") || has("WAYLAND_DISPLAY")) lines.emplace_back("xdg-open");
  return lines;
}

/// The words of `line`, one of which holds the placeholder. No shell is involved.
sys::Strings opener_words(const std::string& line) {
  const bool is_one_path = line.starts_with('/') && sys::resolve(line).exists();
  sys::Strings words = is_one_path ? sys::Strings{line} : sys::split(line, ' ');
  if (words.empty()) return {};
  bool placed = false;
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "'%s'" || words[i] == "\"%s\"") words[i] = kUrlPlaceholder;
    placed = placed || words[i].find(kUrlPlaceholder) != std::string::npos;
  }
  if (!placed) words.emplace_back(kUrlPlaceholder);
  return words;
}

}  // namespace

void open_in_browser(const host::HostPaths& paths, const std::string& url) {
  sys::Environment environment = paths.user().environment;
  const sys::Strings lines = openers(environment);
  if (lines.empty()) throw sys::Error("there is no display, and BROWSER is not set");
  environment.erase("BROWSER");  // Or xdg-open would fall back on an entry that was passed over.
  std::string problem = "no browser was found";
  for (const auto& line : lines) {
    std::optional<host::HostProgram> browser;
    try {
      if (sys::Strings words = opener_words(line); !words.empty())
        browser = host::HostProgram::find(std::move(words), paths, environment);
    } catch (const sys::Error& refusal) {
      problem = refusal.what();
    }
    if (!browser) continue;
    browser->fill_in(kUrlPlaceholder, url);
    return sys::spawn_detached(browser->to_spawn());
  }
  throw sys::Error(problem);
}

}  // namespace jail::login
