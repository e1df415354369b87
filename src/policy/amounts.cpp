#include "policy/amounts.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "sys/format.h"

namespace jail::policy {
namespace {

struct Unit {
  std::string_view names;  ///< The first is the one that jail prints.
  uint64_t factor;
};

constexpr uint64_t kSecond = 1000;
constexpr uint64_t kDay = 86400 * kSecond;
constexpr uint64_t kMega = uint64_t{1} << 20;

constexpr Unit kTimes[] = {{"d day days", kDay},
                           {"h hr hrs hour hours", 3600 * kSecond},
                           {"m min mins minute minutes", 60 * kSecond},
                           {"s sec secs second seconds", kSecond},
                           {"ms", 1}};
constexpr Unit kSizes[] = {{"T TB Ti TiB", kMega << 20},
                           {"G GB Gi GiB", kMega << 10},
                           {"M MB Mi MiB", kMega},
                           {"K KB Ki KiB", 1024},
                           {"B", 1}};

/// One kind of amount.
struct Measure {
  const char* noun;
  const char* examples;
  std::span<const Unit> units;
  uint64_t unitless;  ///< The factor of a number without a unit.
  uint64_t min;
  uint64_t max;
  std::string (*show)(uint64_t);
  bool in_parts = false;  ///< As in "1h30m".
  bool whole = false;
};

std::string show_count(uint64_t count) { return std::to_string(count); }

constexpr Measure kDuration{.noun = "duration",
                            .examples = "90s, 20m or 1h30m",
                            .units = kTimes,
                            .unitless = kSecond,
                            .min = 1,
                            .max = 3650 * kDay,
                            .show = show_duration,
                            .in_parts = true};
constexpr Measure kSize{.noun = "size",
                        .examples = "512M or 4G",
                        .units = kSizes,
                        .unitless = 1,
                        .min = kMega,
                        .max = kMega << 30,
                        .show = show_size};
// The kernel has 2^22 process ids, and its smallest CPU quota is a hundredth of its usual period.
constexpr Measure kProcesses{.noun = "whole number",
                             .examples = "512",
                             .unitless = 1,
                             .min = 1,
                             .max = 4'000'000,
                             .show = show_count,
                             .whole = true};
constexpr Measure kCpus{.noun = "number of CPUs",
                        .examples = "2 or 1.5",
                        .unitless = kOneCpu,
                        .min = 10,
                        .max = 8192 * kOneCpu,
                        .show = show_cpus};

/// Removes the leading run of `characters`, and any spaces after it, and returns the run.
std::string_view take_run(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text = sys::trim(text.substr(run.size()));
  return run;
}

uint64_t factor_of(std::string_view name, const Measure& measure) {
  for (const Unit& unit : measure.units) {
    if (sys::contains(sys::split(sys::lower(unit.names), ' '), name)) return unit.factor;
  }
  return 0;
}

std::optional<double> parse(std::string_view text, const Measure& measure) {
  double total = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    const std::string_view digits = take_run(text, "0123456789.");
    const std::string_view unit = take_run(text, "abcdefghijklmnopqrstuvwxyz");
    double number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    const bool unitless = unit.empty() && first && text.empty();
    const uint64_t factor = unitless ? measure.unitless : factor_of(unit, measure);
    if (error != std::errc() || end != digits.end() || factor == 0) return {};
    if ((!first && !measure.in_parts) || (measure.whole && number != std::floor(number))) return {};
    total += number * static_cast<double>(factor);
  }
  return std::floor(total + 0.5);  // For std::round, every start would have to load libm.
}

uint64_t amount(const Value& value, const Measure& measure) {
  const std::string typed = sys::lower(sys::trim(value.scalar()));
  if (typed == "none") return 0;
  const auto refuse = [&](const std::string& problem) {
    value.origin.fail(sys::format("\"{}\" is {}", value.text, problem),
                      sys::format("write it like {}, or \"none\" for no limit", measure.examples));
  };
  const double number = parse(typed, measure).value_or(-1);
  if (number < 0) refuse(sys::format("not a {}", measure.noun));
  if (number < static_cast<double>(measure.min))
    refuse("below the least limit, " + measure.show(measure.min));
  if (number > static_cast<double>(measure.max))
    refuse("above the greatest limit, " + measure.show(measure.max));
  return static_cast<uint64_t>(number);
}

std::string_view symbol(const Unit& unit) { return unit.names.substr(0, unit.names.find(' ')); }

}  // namespace

uint64_t processes_in(const Value& value) { return amount(value, kProcesses); }
uint64_t cpus_in(const Value& value) { return amount(value, kCpus); }
uint64_t bytes_in(const Value& value) { return amount(value, kSize); }
uint64_t milliseconds_in(const Value& value) { return amount(value, kDuration); }

std::string show_duration(uint64_t milliseconds) {
  std::string text;
  for (const Unit& unit : kTimes) {
    if (milliseconds >= unit.factor)
      text += sys::format("{}{}", milliseconds / unit.factor, symbol(unit));
    milliseconds %= unit.factor;
  }
  return text;
}

std::string show_size(uint64_t bytes) {
  const Unit* unit = std::find_if(std::begin(kSizes), std::end(kSizes) - 1,
                                  [&](const Unit& each) { return each.factor <= bytes; });
  return sys::format("{:.4g}{}", static_cast<double>(bytes) / static_cast<double>(unit->factor),
                     symbol(*unit));
}

std::string show_cpus(uint64_t thousandths) {
  return sys::format("{}", static_cast<double>(thousandths) / kOneCpu);
}

}  // namespace jail::policy
