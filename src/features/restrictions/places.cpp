#include "features/restrictions/places.h"

#include <algorithm>
#include <climits>

#include "policy/pattern.h"
#include "sys/error.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::restrictions {
namespace {

/// A pattern for all that is in a folder means that folder.
std::string without_contents(std::string text) {
  if (text == "*" || text == "**" || text == "**/*") return ".";
  while (text.size() > 1 && (text.ends_with('/') || text.ends_with("/*") || text.ends_with("/**")))
    text.resize(std::max<size_t>(text.rfind('/'), 1));
  return text;
}

void add_places(const std::string& base, const std::string& text, const Restriction& restriction,
                std::vector<Place>& places) {
  const auto add = [&](const std::string& path, const std::string& rest) {
    Place place{sys::resolve(path), rest, &restriction};
    if (place.top.real.empty()) place.top.real = sys::normalize(path);
    if (places.empty() || places.back().restriction != &restriction ||
        places.back().top.real != place.top.real || places.back().rest != rest)
      places.push_back(std::move(place));
  };
  std::string top = base;
  std::string rest;
  for (const auto& part : sys::split(text, '/')) {
    if (part == ".") continue;
    if (rest.empty() && !policy::has_wildcard(part)) {
      top = sys::join_path(top, part);
    } else {
      rest += "/" + part;
    }
  }
  // A name such as [id] may be meant as it is.
  if (!rest.empty() && sys::resolve(top + rest).exists()) add(top + rest, "");
  add(top, rest);
}

void locate(const AgentLayers& agent, const Restriction& restriction, const host::User& user,
            std::vector<Place>& places) {
  const policy::Origin& origin = restriction.layer->origin;
  std::string text = restriction.subject;
  if (text.size() >= PATH_MAX || text.find('\0') != std::string::npos)
    stop(origin, "a path is too long, or holds a NUL character", "correct it");
  const std::string first = text.substr(0, text.find('/'));
  const auto alias = agent.sandbox.aliases.find(first);
  const bool is_alias = alias != agent.sandbox.aliases.end();
  if (is_alias) {
    if (alias->second.empty()) return;
    text.replace(0, first.size(), alias->second);
  } else if (!agent.sandbox.aliases.empty() && first.starts_with(':')) {
    stop(origin, "jail does not know the path " + first, "write the path in full");
  }
  if (text.find_first_of("*?[{") != std::string::npos) {
    try {
      policy::check_pattern(text.substr(text.rfind('/', text.find_first_of("*?[{")) + 1));
    } catch (const sys::Error& error) {
      stop(origin, error.what(), error.fix());
    }
  }
  const bool has_one_slash = text.starts_with('/') && !text.starts_with("//");
  text = without_contents(text);
  if (text == "~" || text.starts_with("~/")) {
    add_places(user.home.real, text.substr(1), restriction, places);
  } else if (restriction.is_gitignore && has_one_slash) {
    add_places(restriction.layer->base, text, restriction, places);
  } else if (text.starts_with('/')) {
    add_places("/", text, restriction, places);
  } else if (restriction.is_gitignore) {
    const bool is_name = text != "." && text != ".." && text.find('/') == std::string::npos;
    add_places(agent.directory, is_name ? "**/" + text : text, restriction, places);
  } else {
    add_places(agent.directory, text, restriction, places);
    // From the folder of the user's settings, "." would be those settings themselves.
    if (!is_alias && (text != "." || restriction.layer->source.is_in_project()))
      add_places(restriction.layer->base, text, restriction, places);
  }
}

}  // namespace

std::string Place::pattern(const host::User& user) const {
  const std::string start = policy::literal_pattern(user.show(top.real));
  return start == "/" && !rest.empty() ? rest : start + rest;
}

std::vector<Place> places_of(const AgentLayers& agent, const std::vector<Restriction>& restrictions,
                             std::initializer_list<Effect> effects, const host::User& user) {
  std::vector<Place> places;
  for (const Restriction& restriction : restrictions) {
    if (std::ranges::find(effects, restriction.effect) != effects.end())
      locate(agent, restriction, user, places);
  }
  return places;
}

sys::Strings exceptions_to(const Place& denial, const std::vector<Place>& exceptions) {
  sys::Strings paths;
  for (const Place& exception : exceptions) {
    // A command could have made a link, to point the exception at what is denied.
    if (exception.rest.empty() && exception.top.links.empty() &&
        exception.restriction->may_lift(*denial.restriction) &&
        sys::is_within(exception.top.real, denial.top.real))
      paths.push_back(exception.top.real);
  }
  return paths;
}

bool is_within_any(const std::string& path, const sys::Strings& tops) {
  return std::ranges::any_of(tops, [&](const auto& top) { return sys::is_within(path, top); });
}

}  // namespace jail::restrictions
