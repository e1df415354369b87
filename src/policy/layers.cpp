#include "policy/layers.h"

#include "policy/key_table.h"
#include "policy/org/report.h"
#include "sys/format.h"
#include "sys/path.h"

namespace jail::policy {
namespace {

enum class Trust {
  full,
  tighten_only,
  review,  ///< Ignores every item that could widen a run, for any command and other layers.
};
constexpr size_t kMaxExtendsDepth = 32;

class Merger {
 public:
  Merger(const Catalog& catalog, std::string command, decltype(Layers::vet) vet = {})
      : catalog_(&catalog), command_(std::move(command)), vet_(std::move(vet)) {}

  void add(const Profile& profile, Trust trust = Trust::full) {
    const std::vector<Item> items = profile.items();
    extends_chain_.push_back(profile.source());
    for (const auto& item : items) {
      if (item.key == "extends") extend(profile, {item.value.string(), item.value.origin}, trust);
    }
    extends_chain_.pop_back();

    const sys::Strings names = values_of(items, "command.names");
    const bool is_for_command =
        names.empty() || sys::contains(names, command_) || trust == Trust::review;
    const bool lists_already_merged = sys::contains(applied_before_org_, profile.source());
    for (const auto& item : items) {
      if (lists_already_merged && adds_up(item)) continue;
      if (is_for_command || (item.key != "command.args" && item.key != "command.install"))
        add(item, trust);
    }
    // Profile files are made read-only. The project's own is guarded instead, so that a checkout
    // can change it.
    if (!profile.file.empty() && !(in_project_ && extends_chain_.empty())) {
      if (vet_ && trust == Trust::full) vet_(profile);
      policy_.profile_files.push_back(profile.file);
    }
    if (!sys::contains(policy_.profiles, profile.name)) policy_.profiles.push_back(profile.name);
    if (trust != Trust::full) return;
    applied_.push_back(profile.source());
    if (!names.empty() && !in_project_) name_home(profile.name);
  }

  void add(const Item& item, Trust trust = Trust::full) {
    if (trust == Trust::full && !admit(item)) return;
    const bool applies = trust == Trust::review
                             ? find_key(item.key)->tightens(item.value)
                             : trust == Trust::full || only_tightens(item, policy_);
    if (applies) return apply(item, policy_);
    // A mistake is an error whether or not the line would have counted.
    if (!if_trusted_) if_trusted_ = policy_;
    apply(item, *if_trusted_);
    policy_.ignored.push_back(
        {trust == Trust::review ? item.str() : item.without_values(), item.value.origin});
  }

  void add_project(const Profile& profile, Trust trust) {
    in_project_ = true;
    add(profile, trust);
    in_project_ = false;
  }

  void add_earlier_project(const Profile& profile) {
    const List<std::string> ignored = policy_.ignored;
    add_project(profile, Trust::tighten_only);
    policy_.ignored = ignored;
  }

  /// Applies the org's profiles and the restrictions in its ceiling, and returns the profiles'
  /// items. For another machine's org policy, `here` is this machine's ceiling, which bounds those
  /// profiles.
  std::vector<Item> add_org(const Org& org, const Catalog& system, const Ceiling* here = nullptr) {
    org_bound_ = here;
    const Catalog* usual = std::exchange(catalog_, &system);
    const auto files_before = static_cast<ptrdiff_t>(policy_.profile_files.size());
    org_items_.emplace();
    // The command's profile may have brought one in already, with parents from the user's folder.
    applied_before_org_ = std::exchange(applied_, {});
    // A file in report mode may say where the log goes. It comes first, so that the profiles and
    // the enforced ceiling win.
    for (const auto& file : org.reported) {
      for (const auto& bound : file.bounds) {
        if (is_log_destination(bound)) apply(bound, policy_);
      }
    }
    for (const auto& [name, commands] : org.profiles) {
      if (commands.empty() || sys::contains(commands, command_))
        add_again(system.open(name, sys::parent_of(name.origin.source)));
    }
    catalog_ = usual;
    const sys::Strings org_sources = applied_;
    applied_.insert(applied_.end(), applied_before_org_.begin(), applied_before_org_.end());
    applied_before_org_.clear();
    policy_.org_files.insert(policy_.org_files.end(), org.files.begin(), org.files.end());
    policy_.org_files.insert(policy_.org_files.end(), policy_.profile_files.begin() + files_before,
                             policy_.profile_files.end());
    for (const auto& bound : org.bounds) {
      const bool is_value =
          !admits_all(bound) && (bound.value.type != Value::Type::table || adds_up(bound));
      const bool is_demand = bound.key == "isolation" && bound.value.text == "gvisor";
      if (is_log_destination(bound) || is_demand || (is_value && only_tightens(bound, policy_)))
        apply(bound, policy_);
    }
    for (auto& [rule, origin] : policy_.rules.network.rules)
      rule.is_orgs = rule.is_orgs || sys::contains(org_sources, origin.source);
    return std::exchange(org_items_, std::nullopt).value_or(std::vector<Item>());
  }

  void set_ceiling(std::shared_ptr<const Ceiling> ceiling) { policy_.ceiling = std::move(ceiling); }

  void set_report(Report report) { std::move(report).attach_to(policy_); }

  /// Names the private home, unless an earlier profile has.
  void name_home(const std::string& name) {
    if (policy_.agent.empty()) policy_.agent = name;
  }

  /// A profile that is asked for by name counts again, so that its scalars win where it stands.
  void add_again(const Profile& profile) {
    if (!sys::contains(applied_, profile.source())) return add(profile);
    for (const auto& item : profile.items()) {
      if (!adds_up(item)) add(item);
    }
  }

  Policy take() { return std::move(policy_); }

 private:
  /// False for an item that the ceiling drops. Throws for one that it refuses.
  bool admit(const Item& item) {
    if (org_items_) org_items_->push_back(item);
    const bool is_built_in = item.value.origin.source.starts_with("built-in ");
    if (org_items_ && org_bound_ != nullptr) {
      if (is_built_in) return org_bound_->keeps_built_in(item);
      org_bound_->check(item);
    }
    if (org_items_) return true;
    if (Report* report = Report::of(policy_)) report->note(item);
    if (!policy_.ceiling) return true;
    const bool org_is_to_come = policy_.org_files.empty();
    if (org_is_to_come && policy_.ceiling->is_own(item.value.origin)) return true;
    if (is_built_in) return policy_.ceiling->keeps_built_in(item);
    policy_.ceiling->check(item);
    return true;
  }

  void extend(const Profile& from, const Sourced<std::string>& wanted, Trust trust) {
    if (in_project_ && !from.rank && is_profile_path(wanted.value)) {
      wanted.origin.fail(
          "a project's .jail.toml cannot extend a file, as `jail trust` would not cover that file",
          "extend a profile by name, or move the file's content here");
    }
    const Profile parent = catalog_->open(wanted, sys::parent_of(from.file), &from);
    if (sys::contains(extends_chain_, parent.source()) ||
        extends_chain_.size() > kMaxExtendsDepth ||
        (!parent.file.empty() && parent.text == from.text)) {
      wanted.origin.fail(sys::format("{} extends itself, by way of {}", parent.name, from.name),
                         "remove one of the extends");
    }
    if (!sys::contains(applied_, parent.source())) add(parent, trust);
  }

  const Catalog* catalog_;
  std::string command_;
  decltype(Layers::vet) vet_;
  Policy policy_;
  /// The policy with the ignored items merged in. They are checked here, since one may refer to
  /// another.
  std::optional<Policy> if_trusted_;
  sys::Strings extends_chain_;
  sys::Strings applied_;
  /// While the org's profiles are being added, this keeps what `applied_` held before.
  sys::Strings applied_before_org_;
  bool in_project_ = false;
  const Ceiling* org_bound_ = nullptr;
  std::optional<std::vector<Item>> org_items_;  ///< Set while the org's profiles are being added.
};

std::shared_ptr<Ceiling> make_ceiling(const Org& org, const Layers& layers, const Catalog& system) {
  Merger merger(system, layers.command);
  merger.add(system.built_in("base"));
  const std::vector<Item> own = merger.add_org(org, system);
  return std::make_shared<Ceiling>(org, own, merger.take(), layers.locate);
}

Report make_report(const Layers& layers, const Catalog& system) {
  Report report;
  for (Org file : layers.org.reported) {
    file.files = layers.org.files;
    file.profiles = layers.org.profiles;
    report.add(make_ceiling(file, layers, system));
  }
  return report;
}

/// An org's rules for one host add up, so those of two orgs would let through what either admits.
void refuse_rules_of_both(const std::vector<Item>& here, const std::vector<Item>& visiting) {
  for (const std::string_view key : {"network.rule", "git.push"}) {
    const auto rule = std::ranges::find(visiting, key, &Item::key);
    if (rule != visiting.end() && std::ranges::count(here, key, &Item::key) != 0) {
      rule->value.origin.fail(
          sys::format("the org policies of both machines have {}, and they differ", key),
          "give both machines the same policy");
    }
  }
}

}  // namespace

Policy merge(const Layers& layers, const Catalog& own_catalog) {
  const auto& visit = layers.visit;
  const Catalog& catalog = visit ? visit->catalog : own_catalog;
  Merger merger(catalog, layers.command, layers.vet);
  const Catalog& system = layers.org_catalog ? *layers.org_catalog : catalog;
  const auto ceiling = layers.org.ceiling ? make_ceiling(layers.org, layers, system) : nullptr;
  merger.set_ceiling(ceiling);
  if (visit && visit->org.ceiling) {
    auto visitors = make_ceiling(visit->org, layers, visit->org_catalog);
    if (ceiling) visitors = ceiling->within(std::move(visitors));
    merger.set_ceiling(std::move(visitors));
  }
  if (!layers.org.reported.empty()) merger.set_report(make_report(layers, system));
  merger.add(catalog.built_in("base"));
  for (const auto& profile : catalog.for_command(layers.command)) {
    merger.name_home(profile.name);
    merger.add_again(profile);
  }
  const std::vector<Item> orgs = merger.add_org(layers.org, system);
  if (visit)
    refuse_rules_of_both(orgs, merger.add_org(visit->org, visit->org_catalog, ceiling.get()));
  if (layers.user) merger.add(*layers.user);
  if (layers.project)
    merger.add_project(*layers.project, layers.project_trusted ? Trust::full : Trust::tighten_only);
  if (layers.project_before) merger.add_earlier_project(*layers.project_before);
  for (const auto& profile : layers.added) merger.add_again(profile);
  for (const auto& option : layers.options) merger.add(option);
  Policy policy = merger.take();
  if (visit) visit->adapt(policy);
  if (policy.sections.get<KeptLayers>().is_wanted)
    policy.sections.edit<KeptLayers>().layers = std::make_shared<Layers>(layers);
  return policy;
}

Policy check_profile(const Profile& profile, const Catalog& catalog) {
  const sys::Strings names = values_of(profile.items(), "command.names");
  Merger merger(catalog, names.empty() ? "" : names.front());
  merger.add(profile);
  return merger.take();
}

List<std::string> grants_of(const Profile& project, const Catalog& catalog) {
  Merger merger(catalog, "");
  merger.add(catalog.built_in("base"));
  merger.add_project(project, Trust::review);
  return merger.take().ignored;
}

}  // namespace jail::policy
