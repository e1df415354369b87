#include <algorithm>

#include <nlohmann/json.hpp>

#include "features/pushes/proxy/pack_commits.h"
#include "features/pushes/proxy/receive_pack.h"
#include "fuzz.h"
#include "proxy/http/graphql.h"
#include "proxy/http/method_field.h"
#include "sys/format.h"

namespace jail::fuzz::THIS_FILE {
namespace {

const std::string kOld(40, '1');
const std::string kNew(40, '2');

/// The commands, written out, or "" if they are refused.
std::string commands_in(const Pieces& pieces) {
  const auto read = [&] {
    pushes::PushCommands commands;
    std::string body;
    bool complete = false;
    for (const std::string_view piece : pieces) {
      if (!complete) complete = commands.read(body += piece, false);
    }
    HOLDS(complete || commands.read(body, true));
    HOLDS(commands.size() <= pushes::kMaxCommandBytes);
    std::string text = sys::join(commands.options(), " ") + ".";
    for (const auto& [old_id, new_id, ref] : commands.updates()) {
      HOLDS(old_id.size() == new_id.size() && ref.starts_with("refs/") && !has(ref, ".."));
      text += sys::format("{} {} {}\n", old_id, new_id, ref);
    }
    const std::string report = commands.refusal(sys::Strings(commands.updates().size(), "no"));
    for (std::string_view rest = report; !rest.empty();) HOLDS(pushes::take_pkt_line(rest));
    return text;
  };
  return attempt(read).value_or("");
}

bool receive_pack(std::string_view input) {
  const std::string whole = commands_in({input});
  HOLDS(whole == commands_in(pieces_of(input)));
  return !whole.empty();
}

const Target kReceivePack(
    "receive_pack", receive_pack,
    {pushes::pkt_line("shallow " + kOld) +
         pushes::pkt_line(kOld + " " + kNew +
                          " refs/heads/a\0 report-status side-band push-options"s) +
         pushes::pkt_line(kOld + " " + kNew + " refs/tags/b\n") + "0000000bci.skip0000PACK",
     pushes::pkt_line(sys::format("{0:064} {0:064} refs/a{1}object-format=sha256", 1, '\0')) +
         "0000",
     "0000"});

/// The input is a Content-Type, a line break, and a body.
bool method_field(std::string_view input) {
  const auto [type, body] = cut(input, '\n');
  const sys::Strings methods = proxy::methods_named_in(type, body);
  HOLDS(methods.size() < 20);
  for (const std::string& method : methods) {
    HOLDS(!method.empty() && method.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == method.npos);
  }
  return !methods.empty();
}

const Target kMethodField(
    "method_field", method_field,
    {"\na=1&%5Fmethod=delete", "application/json\n{\"\\u005fmethod\": \"PUT\"}",
     "multipart/form-data; boundary=b\n--b\r\nContent-Disposition: form-data; "
     "name=\"_method\"\r\n\r\npatch\r\n--b--"});

size_t commits_in(const Pieces& pieces) {
  pushes::Ancestry ancestry(40);
  pushes::PackCommits pack(ancestry);
  for (const std::string_view piece : pieces) pack.feed(piece);
  HOLDS(!ancestry.find(kOld, kNew).found);
  return ancestry.size();
}

/// The input is objects between "|", each its header, ":" and its data, which this compresses.
bool pack_commits(std::string_view input) {
  commits_in({input});
  const sys::Strings objects = sys::split(input, '|');
  std::string pack = "PACK\0\0\0\2\0\0\0"s + static_cast<char>(objects.size());
  for (const std::string& object : objects) {
    const auto [header, data] = cut(object, ':');
    uLongf size = ::compressBound(data.size());
    std::string packed(size, '\0');
    ::compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(data.data()), data.size(), Z_NO_COMPRESSION);
    pack.append(header).append(packed, 0, size);
  }
  pack.append(20, '\0');
  const size_t count = commits_in({pack});
  HOLDS(count == commits_in(pieces_of(pack)));
  return count > 1;
}

// A commit of 94 bytes, a delta that copies it and adds "x", and a blob.
const Target kPackCommits("pack_commits", pack_commits,
                          {"\x9e\x05:tree " + kOld + "\nparent " + kOld +
                           "\n|\x66\x6b:\x5e\x5f\x90\x5e\x01x|\x31:a"});

bool graphql(std::string_view input) {
  attempt([&] { return proxy::graphql_mutations(input); });
  const auto of = [](const std::string& document) {
    const std::string json = nlohmann::json{{"query", document}}.dump(
        -1, ' ', false, nlohmann::json::error_handler_t::replace);
    return attempt([&] { return proxy::graphql_mutations(json); });
  };
  const auto mutations = of(std::string(input));
  if (!mutations) return false;
  HOLDS(mutations->empty() || has(input, "mutation") || has(input, "subscription"));
  // No document can hide an operation that follows it.
  const auto longer = of(std::string(input) + "\nmutation {last}");
  HOLDS(longer && longer->size() == mutations->size() + 1 && longer->back() == "last");
  return true;
}

const Target kGraphql(
    "graphql", graphql,
    {"query Q($a: [B!] = [1]) @c {d: e(f: \"\\\"}\", g: \"\"\"h\"\"\") {...I}} # j\n"
     "mutation {k ... on L {m}} fragment I on N {o}",
     R"([{"query": "{a}", "variables": {"b": [1.5, null]}, "operationName": "c"}])"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
