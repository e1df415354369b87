#include "features/remote/settings.h"

#include <algorithm>

#include "features/remote/home/remote_start.h"
#include "features/remote/transport.h"
#include "policy/layers.h"
#include "supervisor/elsewhere.h"

namespace jail::remote {
namespace {

std::string destination_url(const policy::Value& value) {
  const std::string& url = value.string();
  // The entries of a ceiling are parsed here too. They may be patterns, so each star is checked as
  // a digit.
  std::string sample = url;
  std::ranges::replace(sample, '*', '1');
  try {
    std::ignore = Destination(sample);
  } catch (const sys::Error& error) {
    value.origin.fail(error.what(), error.fix());
  }
  return url;
}

constexpr policy::ValueType kDestinationType = policy::types::string_called("_url_");
constexpr policy::ValueType kDestinationsType{
    .shape = policy::Shape::list, .entry = &kDestinationType, .or_single = true};

constexpr policy::Key kOn{
    .path = kOnKey,
    .type = &kDestinationsType,
    .description =
        "Run on this machine or cluster, and bring the result back as a draft. The last "
        "entry counts; a ceiling lists those that may be used, with * in their names.",
    .tightens = policy::never,
    .bound = {.match = policy::Bound::Match::pattern, .ports = {22}},
    .merge =
        [](const policy::Value& v, policy::Policy& p) {
          put(p.sections.edit<RemoteSettings>().on, v, destination_url);
          p.sections.edit<supervisor::Elsewhere>().run = run_elsewhere;
          p.sections.edit<policy::KeptLayers>().is_wanted = true;
        },
};

}  // namespace

std::span<const policy::Key> keys() {
  static const std::vector<policy::Key> all = [] {
    std::vector<policy::Key> rows = {kOn};
    for (const Transport* transport : transports()) {
      if (transport->keys != nullptr)
        std::ranges::copy(transport->keys(), std::back_inserter(rows));
    }
    return rows;
  }();
  return all;
}

std::span<const policy::Option> options() {
  static constexpr policy::Option kTable[] = {
      {"--on", "URL", kOnKey, "Run on another machine, such as ssh://HOST"},
  };
  return kTable;
}

}  // namespace jail::remote
