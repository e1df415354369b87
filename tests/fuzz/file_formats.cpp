// Formats that jail knows by their first bytes: ELF, "#!" lines, and a request's JSON body, which
// may be compressed.
#include <elf.h>
#include <sys/socket.h>
#include <zlib.h>
#include <zstd.h>

#include <climits>

#include "features/credentials/proxy/json_body.h"
#include "fuzz/fuzz.h"
#include "fuzz/playback.h"
#include "sys/executable.h"
#include "sys/format.h"
#include "sys/process.h"

namespace jail::fuzz::THIS_FILE {
namespace {

template <class Record>
std::string bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

/// An ELF file in which `text` is the interpreter, and `count` dynamic entries with this tag.
std::string elf_with(std::string_view text, Elf64_Sxword tag, size_t count) {
  constexpr uint64_t kAddress = 0x400000;
  constexpr uint64_t kDynamic = sizeof(Elf64_Ehdr) + 3 * sizeof(Elf64_Phdr);
  const uint64_t strings = kDynamic + (count + 2) * sizeof(Elf64_Dyn);
  std::string file =
      bytes_of(Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
                          .e_phoff = sizeof(Elf64_Ehdr),
                          .e_phnum = 3}) +
      bytes_of(Elf64_Phdr{.p_type = PT_INTERP, .p_offset = strings}) +
      bytes_of(Elf64_Phdr{.p_type = PT_LOAD, .p_vaddr = kAddress, .p_filesz = strings + 1}) +
      bytes_of(
          Elf64_Phdr{.p_type = PT_DYNAMIC, .p_offset = kDynamic, .p_filesz = strings - kDynamic}) +
      bytes_of(Elf64_Dyn{DT_STRTAB, {kAddress + strings}});
  for (size_t i = 0; i < count; ++i) file += bytes_of(Elf64_Dyn{tag, {0}});
  return file + bytes_of(Elf64_Dyn{}) + std::string(text) + '\0';
}

bool executable(std::string_view input) {
  const sys::LoadedFiles loaded = sys::files_loaded_by(path_with(input));
  HOLDS(loaded.is_script == input.starts_with("#!"));
  HOLDS(has(input, loaded.interpreter) && has(input, loaded.argument));
  HOLDS(loaded.libraries.size() + loaded.needed.size() <= 2 * input.size());
  for (const std::string& name : loaded.needed) HOLDS(has(input, name) && !has(name, "/"));
  if (loaded.is_script) {
    HOLDS(loaded.interpreter.find_first_of(" \t\n") == std::string::npos);
    HOLDS(!has(loaded.argument, "\n"));
    HOLDS(!sys::program_of_env(sys::split_env_argument(loaded.argument)).starts_with('-'));
  }
  // What is written into an ELF file is read from it again.
  const std::string name = "lib" + std::string(cut(input, '\0').first.substr(0, PATH_MAX - 4));
  const sys::LoadedFiles again = sys::files_loaded_by(path_with(elf_with(name, DT_NEEDED, 1)));
  HOLDS(again.interpreter == name);
  HOLDS((has(name, "/") ? again.libraries : again.needed) == sys::Strings{name});
  return !loaded.interpreter.empty();
}

/// Whether `body` may be JSON; empty if it is refused. `content` is what it decompresses to, if
/// that is known.
std::optional<bool> judge_body(const char* coding, std::string_view body,
                               std::optional<std::string_view> content) {
  static sys::Loop loop;
  auto ends = sys::make_socket_pair(SOCK_SEQPACKET);
  proxy::SupervisorLink link(loop, std::move(ends.first), [](auto) {});
  proxy::Permit permit(loop, link, policy::parse_url_endpoint("https://a.test"), {});
  const std::string head = sys::format(
      "POST / HTTP/1.1\r\nContent-Encoding: {}\r\nContent-Length: {}\r\n\r\n", coding, body.size());
  Pieces pieces = pieces_of(body);
  pieces.insert(pieces.begin(), head);
  Playback client(pieces);
  proxy::HttpReader reader(client, proxy::HttpParser::Expect::request);
  HOLDS(result_of(reader.read_head()));
  const policy::Request judged{.methods = {"POST"}};
  const proxy::OutgoingRequest request{reader, permit, &judged, true};
  proxy::Forwarding forwarding;
  const auto verdict =
      attempt([&] { return result_of(credentials::may_be_json(request, forwarding)); });
  if (!verdict) return {};
  forwarding.body = result_of(reader.collect(body.size()));
  HOLDS(forwarding.body == body);
  if (content) HOLDS(credentials::decompressed_body(request, forwarding) == *content);
  return verdict;
}

std::string deflated(std::string_view content) {
  uLongf size = ::compressBound(content.size());
  std::string body(size, '\0');
  HOLDS(::compress(reinterpret_cast<Bytef*>(body.data()), &size,
                   reinterpret_cast<const Bytef*>(content.data()), content.size()) == Z_OK);
  return body.substr(0, size);
}

std::string in_zstd(std::string_view content) {
  std::string body(::ZSTD_compressBound(content.size()), '\0');
  return body.substr(0,
                     ::ZSTD_compress(body.data(), body.size(), content.data(), content.size(), 1));
}

/// A JSON object is never missed, however it is compressed and cut into members or frames.
bool json_body(std::string_view input) {
  const size_t first = input.find_first_not_of(" \t\r\n");
  const bool is_object = first != std::string_view::npos && input[first] == '{';
  const std::string_view start = input.substr(0, input.size() / 3);
  const std::string_view rest = input.substr(start.size());
  const auto verdict = input.size() % 2 == 0
                           ? judge_body("deflate", deflated(start) + deflated(rest), input)
                           : judge_body("zstd", in_zstd(start) + in_zstd(rest), input);
  HOLDS(verdict && (*verdict || !is_object));
  judge_body(input.starts_with('(') ? "zstd" : "gzip", input, {});
  return is_object;
}

bool file_formats(std::string_view input) {
  return input.starts_with('#') || input.starts_with(ELFMAG0) ? executable(input)
                                                              : json_body(input);
}

const Target kFileFormats("file_formats", file_formats,
                          {elf_with("$ORIGIN/a:/b", DT_RUNPATH, 1),
                           elf_with(sys::join(sys::Strings(500, "a"), ":"), DT_RPATH, 100),
                           elf_with("liba.so", DT_NEEDED, 2),
                           "#! /usr/bin/env -iS -u A 'b'\\_c\r\n", " \n{\"a\": 1}",
                           deflated("\xef\xbb\xbf{}"), in_zstd(" {}")});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
