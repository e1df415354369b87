// Decides whether a path that a setting or an argument names is shown in the jail, and collects the
// read-only grants. Every followed path comes through here. The process that makes the plan runs
// it. A path is untrusted unless its Cause says otherwise, and the links on its way always are.
#pragma once

#include <optional>
#include <set>

#include "features/references/shell_line.h"
#include "features/references/view.h"
#include "host/distrust.h"

namespace jail::references {

/// Why a path is wanted.
struct Cause {
  std::string kind;       ///< For the user: "hook", "import".
  policy::Origin origin;  ///< The file or the option that names it.
  /// The agent would allow more without it, so jail must not start then.
  bool restricts = false;
  /// Set if a run, or another user, could have chosen the path. It is then not granted.
  std::optional<sys::Error> doubt;

  /// The command with which the user can clear the doubt, or "".
  std::string trust_command() const;
};

enum class Use {
  code,         ///< A program or a script.
  text,         ///< Instructions, settings or a folder of them.
  argument,     ///< A file that a command is given, perhaps only as a name to compare with.
  data_folder,  ///< A folder that a command is given. Only the user can grant it.
  guess,  ///< A file that a script mentions. One that must stay out is passed over in silence.
  installation,  ///< A folder of packages or libraries that a program was installed with.
  work,          ///< A folder that the agent is to work in.
};

/// A path that the jail gets because something names it.
struct Followed {
  std::string real;
  policy::Origin origin;
  Use use = Use::text;
  bool restricts = false;
};

/// In the plan's findings. agent_settings and secret_files search `added` for secrets.
struct FollowedPaths {
  std::vector<Followed> added;
  policy::List<std::string> required;  ///< The real paths of the code of blocking hooks.
  /// The files that arrive, with or without a grant, by the paths that name them.
  sys::Strings code;
  sys::Strings data;
};

class Follower {
 public:
  /// `plan` and `out` must outlive it. See View for `is_session`.
  Follower(const plan::PartialPlan& plan, plan::Contribution& out, bool is_session)
      : plan_(plan), out_(out), is_session_(is_session), distrust_(plan.paths), taint_(plan.paths) {
    taint_.count_earlier_grants();
  }

  /// Makes the absolute `path` lead to the same file inside as outside. Returns that file if the
  /// jail then has it. If it has to stay out, it is listed with the reason, and if
  /// `cause.restricts` this throws. A path that the host lacks is ignored.
  std::optional<sys::Resolved> show(const Word& path, const Cause& cause, Use use);

  /// The path without links that the jail has for `path`, which show() has led to `file`.
  std::string real_path_inside(const Word& path, const sys::Resolved& file);
  /// Passes one of the user's variables. Returns false if it has to stay out.
  bool pass(const std::string& variable, const Cause& cause);
  /// Allows the network host and port of `url`.
  void allow(const std::string& url, const Cause& cause);

  /// Lists something that stays out, or throws if `cause.restricts`.
  void leave_out(const std::string& name, const Cause& cause, const std::string& reason,
                 const std::string& remedy = "");
  /// The command that runs this one again with `option` for `real_path`.
  std::string command_with(const std::string& option, const std::string& real_path) const;

  /// The cause for the paths that the content of `file` names.
  Cause named_in(const sys::Resolved& file, Cause cause) const;

  /// Counts words that are about to be looked up as paths. Throws once there have been too many.
  void count(size_t words, const Cause& cause);
  /// True the first time that it is called with `key`.
  bool is_new(const std::string& key) { return seen_.insert(key).second; }

  const plan::PartialPlan& plan() const { return plan_; }
  plan::Contribution& contribution() { return out_; }
  /// The first file so far that is run or read, and that a jailed command could have written.
  const std::string& writable() const { return writable_; }

 private:
  struct Refusal {
    std::string reason;
    std::string remedy;
    bool is_private = false;  ///< The path is one that no setting can bring in.
  };

  View& view();
  std::optional<Refusal> refusal_of(const sys::Resolved& path, const std::string& gap,
                                    const Cause& cause, Use use);
  const std::string* store_at(const std::string& real_path);
  void grant(const sys::Resolved& path, const std::string& gap, const Cause& cause, Use use);
  bool is_foreign(const std::string& path) const;
  /// The first link on the way to `path` that a run or another user could have made, or null.
  const sys::Link* planted_link(const sys::Resolved& path) const;

  const plan::PartialPlan& plan_;
  plan::Contribution& out_;
  bool is_session_;
  host::Distrust distrust_;
  host::TaintSearch taint_;
  // These three are made on first use, so that a run with nothing to follow does not pay for them.
  std::optional<View> view_;
  std::optional<host::HideRules> hide_;
  sys::Strings stores_;
  std::set<std::string> seen_;
  std::string writable_;
  size_t words_ = 0;
};

}  // namespace jail::references
