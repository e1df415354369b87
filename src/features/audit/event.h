// Builds the JSON of audit records, in the supervisor. `jail log` and `jail why` use it for their
// own JSON too. The values are untrusted bytes, which are escaped to ASCII.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sys/text.h"

namespace jail::audit {

/// The members of a JSON object. Every run writes some, so this avoids the cost of a JSON library.
class Fields {
 public:
  /// A byte that is not UTF-8 becomes the four characters \xNN.
  Fields& text(std::string_view key, std::string_view value);
  Fields& number(std::string_view key, int64_t value);
  Fields& flag(std::string_view key, bool value);
  Fields& list(std::string_view key, const sys::Strings& values);
  Fields& object(std::string_view key, const Fields& value);
  Fields& objects(std::string_view key, const std::vector<Fields>& values);

  /// The members as JSON text, without the braces around them.
  const std::string& json() const { return json_; }

 private:
  void begin(std::string_view key);
  void quote(std::string_view value);

  std::string json_;
};

/// The content of one record. The log adds its sequence number, its time and its hash.
class Event : public Fields {
 public:
  explicit Event(std::string_view kind) { text("event", kind); }
};

/// The value of the member "event". `event` must have been constructed as an Event.
std::string_view kind_of(const Fields& event);

}  // namespace jail::audit
