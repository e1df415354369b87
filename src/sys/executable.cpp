#include "sys/executable.h"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <map>
#include <vector>

#include "sys/files.h"
#include "sys/path.h"

namespace jail::sys {
namespace {

constexpr size_t kMaxShebangSize = 256;  // The kernel's BINPRM_BUF_SIZE.
constexpr size_t kMaxElfTableSize = 65536;

/// As many of `count` records as the file has at `offset`.
template <class Record>
std::vector<Record> records_at(int fd, uint64_t offset, uint64_t count) {
  std::vector<Record> records(std::min<uint64_t>(count, kMaxElfTableSize / sizeof(Record)));
  const ssize_t size =
      ::pread(fd, records.data(), records.size() * sizeof(Record), static_cast<off_t>(offset));
  records.resize(std::max<ssize_t>(size, 0) / sizeof(Record));
  return records;
}

/// The bytes from `offset` up to a NUL.
std::string string_at(int fd, uint64_t offset, size_t limit) {
  const std::vector<char> bytes = records_at<char>(fd, offset, limit);
  return {bytes.begin(), std::ranges::find(bytes, '\0')};
}

template <class Header, class Segment, class Dynamic>
LoadedFiles read_elf(int fd) {
  LoadedFiles loaded;
  const auto header = records_at<Header>(fd, 0, 1);
  if (header.empty()) return loaded;
  const auto segments = records_at<Segment>(fd, header[0].e_phoff, header[0].e_phnum);
  std::vector<Dynamic> entries;
  for (const Segment& segment : segments) {
    if (segment.p_type == PT_INTERP && loaded.interpreter.empty())
      loaded.interpreter = string_at(fd, segment.p_offset, PATH_MAX);
    if (segment.p_type == PT_DYNAMIC)
      entries = records_at<Dynamic>(fd, segment.p_offset, segment.p_filesz / sizeof(Dynamic));
  }

  entries.erase(std::ranges::find(entries, DT_NULL, &Dynamic::d_tag), entries.end());
  const auto table = std::ranges::find(entries, DT_STRTAB, &Dynamic::d_tag);
  if (table == entries.end()) return loaded;
  const uint64_t address = table->d_un.d_ptr;
  const auto holder = std::ranges::find_if(segments, [&](const Segment& segment) {
    return segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz;
  });
  if (holder == segments.end()) return loaded;
  const uint64_t strings = address - holder->p_vaddr + holder->p_offset;
  // The loader uses only the last DT_RPATH and the last DT_RUNPATH.
  std::map<int64_t, uint64_t> search_paths;
  for (const Dynamic& entry : entries) {
    const uint64_t offset = strings + entry.d_un.d_val;
    if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) search_paths[entry.d_tag] = offset;
    std::string name = entry.d_tag == DT_NEEDED ? string_at(fd, offset, PATH_MAX) : "";
    if (name.empty()) continue;
    auto& list = name.find('/') == std::string::npos ? loaded.needed : loaded.libraries;
    list.push_back(std::move(name));
  }
  for (const auto& [tag, offset] : search_paths) {
    for (auto& folder : split(string_at(fd, offset, kMaxElfTableSize), ':'))
      loaded.libraries.push_back(std::move(folder));
  }
  return loaded;
}

}  // namespace

LoadedFiles files_loaded_by(const std::string& real_path) {
  const Fd file = try_open(AT_FDCWD, real_path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  const std::string start = file ? string_at(file.get(), 0, kMaxShebangSize) : "";
  if (start.starts_with("#!")) {
    const std::string_view line = trim(std::string_view(start).substr(2, start.find('\n') - 2));
    const size_t end = std::min(line.find_first_of(" \t"), line.size());
    return {true, std::string(line.substr(0, end)), std::string(trim(line.substr(end)))};
  }
  if (!start.starts_with(ELFMAG) || start.size() <= EI_CLASS) return {};
  LoadedFiles loaded = start[EI_CLASS] == ELFCLASS32
                           ? read_elf<Elf32_Ehdr, Elf32_Phdr, Elf32_Dyn>(file.get())
                           : read_elf<Elf64_Ehdr, Elf64_Phdr, Elf64_Dyn>(file.get());
  for (std::string& path : loaded.libraries) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (path.starts_with(origin)) path.replace(0, origin.size(), parent_of(real_path));
    }
  }
  return loaded;
}

Strings split_env_argument(std::string argument) {
  constexpr std::string_view kLongOption = "--split-string";
  if (argument.starts_with(kLongOption)) {
    argument.erase(0, kLongOption.size() + 1);
  } else if (const size_t end = argument.find_first_not_of("-iv");
             end != 0 && end != std::string::npos && argument[end] == 'S') {
    argument.erase(0, end + 1);
  }
  for (size_t at = 0; (at = argument.find("\\_", at)) != std::string::npos;)
    argument.replace(at, 2, " ");
  std::ranges::replace(argument, '\t', ' ');
  std::erase_if(argument, [](char c) { return c == '"' || c == '\''; });
  return split(argument, ' ');
}

std::string program_of_env(const Strings& arguments) {
  static const Strings with_value = {"-u", "--unset", "-C", "--chdir", "-a", "--argv0"};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (!word.starts_with('-') && word.find('=') == std::string::npos) return word;
    if (contains(with_value, word)) ++i;
  }
  return "";
}

}  // namespace jail::sys
