// Opens, reads, writes and removes files and directories, in any process. A function that takes a
// directory descriptor follows no symlink at all, so it is the kind to use on untrusted paths:
// wherever a jailed command could have written.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/fd.h"

namespace jail::sys {

constexpr size_t kMaxTextFileSize = size_t{16} << 20;

/// Opens `path`, which is beneath `dir` or absolute, and refuses every symlink on the way. With
/// O_PATH | O_NOFOLLOW, a symlink in the last component is itself opened. On failure the result is
/// empty and errno is set.
Fd try_open(int dir, const std::string& path, int flags, mode_t mode = 0);
Fd open_at(int dir, const std::string& path, int flags, mode_t mode = 0);
/// Opens a directory, refusing links.
Fd open_directory(const std::string& real_path);

std::optional<struct stat> stat_at(int dir, const std::string& path);
struct stat stat_of(int fd);
/// The link's target, or "" if `name` is no link.
std::string read_link(int dir, const std::string& name);
/// The path under which /proc reopens a descriptor.
std::string proc_path(int fd);

std::string read_all(int fd, std::string_view name, size_t limit = kMaxTextFileSize);
void write_all(int fd, std::string_view data, std::string_view name);
/// Follows links. Empty if the file does not exist. Any other failure throws and names its cause,
/// such as that the file is a FIFO or is too large.
std::optional<std::string> read_file(const std::string& path);
/// The same for a file that the user has named on the command line, which may also be a pipe, a
/// terminal, or a FIFO that has a writer.
std::optional<std::string> read_input_file(const std::string& path);
/// For another program's settings. It refuses links, and gives "" for what that program could not
/// read either. It throws for a FIFO, a device or a file that is too large, whose settings would
/// otherwise be lost in silence.
std::string read_settings_file(const std::string& real_path, size_t limit = kMaxTextFileSize);
/// Throws like read_file() unless `info` describes /dev/null or a regular file of at most `limit`
/// bytes.
void require_text_file(const struct stat& info, const std::string& path,
                       size_t limit = kMaxTextFileSize);
/// Empty unless `path` is a readable regular file of at most kMaxTextFileSize bytes.
std::optional<std::string> read_file_at(int dir, const std::string& path);
/// Writes to a file that exists, such as one in /proc.
void write_file(const std::string& path, std::string_view data);
/// Replaces `name` in `dir` atomically, by rename.
void replace_file(int dir, const std::string& name, std::string_view data, mode_t mode = 0600);

struct Entry {
  std::string name;
  unsigned char type;  ///< DT_DIR, DT_REG, DT_LNK and so on; never DT_UNKNOWN.
};
/// Sorted by name. Empty if the directory cannot be read.
std::vector<Entry> list_directory(int dir, const std::string& path = ".");
/// The same, for a directory that has just been opened for reading.
std::vector<Entry> read_directory(int fd);

/// mkdir -p, following links, for jail's own folders.
void make_directories(const std::string& path, mode_t mode = 0700);
/// Opens the directory `path` beneath `dir`, and creates any component that is missing. A
/// non-directory at such a name is moved aside with clear_name().
Fd make_directories_at(int dir, const std::string& path, mode_t mode = 0755);
/// Frees `name` without losing data: a link, an empty file or an empty directory is removed, and
/// anything else is renamed to NAME.displaced-*.
void clear_name(int dir, const std::string& name);
/// Returns false if there was no such file.
bool remove_file(const std::string& path);
void remove_tree(int dir, const std::string& name);

}  // namespace jail::sys
