// `jail completion`, which prints the completion script for a shell. It runs outside any jail, and
// its only input is the shell's name.

#include "cli/commands.h"
#include "cli/parser.h"

namespace jail::cli {
namespace {

// Each script only asks `jail __complete`, so none goes stale. See complete.cpp for the answer.

constexpr const char* kBash = R"sh(_jail() {
  local line=${COMP_LINE:0:COMP_POINT} words answer at
  # COMP_WORDS would also be split at the : and = in an option's value.
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  mapfile -t answer < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=("${answer[@]:1}")
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
  case ${answer[0]-} in
    files) compopt -o filenames 2>/dev/null; mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$2") ;;
    folders) compopt -o dirnames ;;
    commands) mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -c -- "$2") ;;
    arguments*)
      declare -F _command_offset >/dev/null || { compopt -o default; return; }
      for ((at = ${answer[0]#* }; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} != "${words[${answer[0]#* }]}" ]] || break
      done
      _command_offset $at ;;
  esac
}
complete -F _jail jail
)sh";

constexpr const char* kZsh = R"sh(#compdef jail
_jail() {
  local -a answer offered
  answer=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  offered=("${(@)${(@)answer[2,-1]//:/\\:}/$'\t'/:}")
  _describe jail offered
  case $answer[1] in
    files) _files ;;
    folders) _files -/ ;;
    commands) _command_names -e ;;
    arguments*) shift ${answer[1]#* } words; (( CURRENT -= ${answer[1]#* } )); _normal ;;
  esac
}
if [[ $funcstack[1] == _jail ]]; then _jail "$@"; else compdef _jail jail; fi
)sh";

constexpr const char* kFish = R"sh(function __jail_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l answer (command $words[1] __complete $words[2..] "$current" 2>/dev/null)
    string join \n -- $answer[2..]
    switch "$answer[1]"
        case files
            __fish_complete_path "$current"
        case folders
            __fish_complete_directories "$current"
        case commands
            complete -C "$current"
        case 'arguments*'
            set -l first (math (string split ' ' $answer[1])[2] + 1)
            complete -C (string join ' ' -- (string escape -- $words[$first..]) "$current")
    end
end
complete -c jail -f -a '(__jail_complete)'
)sh";

}  // namespace

int completion(const Call& call) {
  Parser parser("completion bash|zsh|fish",
                "Prints the script with which a shell completes jail's options, subcommands, "
                "profiles and sessions.");
  const std::string shell = sys::join(parser.parse(call.words, 1), "");
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    throw sys::Error("name a shell that jail has a script for",
                     "usage: jail completion bash|zsh|fish");
  print(shell == "bash" ? kBash : shell == "zsh" ? kZsh : kFish);
  return 0;
}

}  // namespace jail::cli
