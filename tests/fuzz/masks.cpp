// Files of keys and values, and a command's edits of their masked copies.
#include "features/secret_files/mask_restore.h"
#include "features/secret_files/masked_copy.h"
#include "fuzz/fuzz.h"

namespace jail::fuzz::THIS_FILE {
namespace {

using namespace secret_files;

/// The input is the user's file. After a NUL comes text that the command puts into the copy.
template <Syntax kSyntax>
bool masked_file(std::string_view input) {
  const std::string text(cut(input, '\0').first);
  const std::string_view added = cut(input, '\0').second;
  const KeyFile file = find_secret_parts(kSyntax, text);
  size_t done = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  for (const Statement& statement : file.statements) {
    HOLDS(statement.range.begin == done && statement.range.end > done);
    done = statement.range.end;
  }
  HOLDS(done == text.size());

  MaskedEdit edit{kSyntax, "file"};
  done = 0;
  for (const SecretPart& part : file.secrets) {
    HOLDS(done <= part.range.begin && part.range.begin <= part.range.end);
    edit.before += TextRange{done, part.range.begin}.in(text);
    edit.before += spell_placeholder(kSyntax, file, part, mark_for(edit.name, part.name));
    done = part.range.end;
  }
  HOLDS(done <= text.size());
  edit.before += text.substr(done);

  edit.after = edit.before;
  HOLDS(dropped_keys(edit).empty());
  // A refusal loses nothing.
  const auto restored = attempt([&] { return restore_values(edit, text); });
  HOLDS(!restored || restored == text || has(text, kMarkStart));

  edit.after.insert(std::hash<std::string_view>()(added) % (edit.after.size() + 1), added);
  dropped_keys(edit);
  attempt([&] { return restore_values(edit, text); });
  return restored && !file.secrets.empty();
}

const Target kDotenv(
    "masked_dotenv", masked_file<Syntax::dotenv>,
    {"PORT=1\nexport KEY=\"a\nb\" # old: c\nURL=pg://u:p@h/db?token=x\n\0X=${KEY}\n"s,
     "\xef\xbb\xbf# KEY='a'\r\nB: `x`\r\nstray line\r\nC=\"open"});
const Target kShell(
    "masked_shell", masked_file<Syntax::shell>,
    {"use nix\nexport A=b KEY='c'\"d\" B=$(get --token x)\ncat <<E\ny\nE\n\0echo $A"s});
const Target kIni(
    "masked_ini", masked_file<Syntax::ini>,
    {"registry=https://u:p@a.test/\n//a.test/:_authToken = x ; note\n[a]\nb[]=\"c\"\n"});
const Target kHcl(
    "masked_hcl", masked_file<Syntax::hcl>,
    {"token = \"x\" // a\nm = { pin = 1234, l = [\"${a}\"] }\n/* b */\nk = <<-E\n y\n E\n"});

}  // namespace
}  // namespace jail::fuzz::THIS_FILE
