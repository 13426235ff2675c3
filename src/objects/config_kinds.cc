// The `kinds` section of the config file.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "objects/api.h"
#include "objects/config_section.h"
#include "objects/fields.h"

namespace muster {
namespace {

DescribedKind::Path ReadFieldPath(const Json& value) {
  std::string_view text = value.String();
  if (text.starts_with('.')) text.remove_prefix(1);  // As kubectl writes a path.
  if (text.empty() || text.starts_with('.') || text.ends_with('.') || text.find("..") != std::string_view::npos ||
      text.find_first_of("[]{}$* ") != std::string_view::npos) {
    value.Fail(fmt::format("expected keys with dots between them, such as spec.worker.replicas, found \"{}\"",
                           value.String()));
  }
  return Split(text, '.');
}

// These go into URLs and the names of pods.
std::string ReadApiWord(const Json& value, std::string_view text, std::string_view example) {
  const auto alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto allowed = [&](char c) { return alphanumeric(c) || c == '-' || c == '.' || c == '_'; };
  if (text.empty() || !alphanumeric(text.front()) || !alphanumeric(text.back()) || !std::ranges::all_of(text, allowed))
    value.Fail(fmt::format("expected a name such as {}, found \"{}\"", example, value.String()));
  return std::string(text);
}

void ReadApiVersion(const Json& value, DescribedKind& kind) {
  const std::string_view text = value.String();
  const size_t slash = text.find('/');
  kind.group = ReadApiWord(value, slash == std::string_view::npos ? "" : text.substr(0, slash), "example.com/v1");
  kind.version = ReadApiWord(value, text.substr(slash + 1), "example.com/v1");
}

DescribedKind::Role ReadDescribedRole(const Json& entry) {
  DescribedKind::Role role;
  ReadSection(entry, {
                         {"name", [&](const Json& v) { role.name = ReadApiWord(v, v.String(), "worker"); }},
                         {"each", [&](const Json& v) { role.each = ReadFieldPath(v); }},
                         {"nameFrom", [&](const Json& v) { role.name_from = ReadFieldPath(v); }},
                         {"replicas", [&](const Json& v) { role.replicas = ReadFieldPath(v); }},
                         {"minReplicas", [&](const Json& v) { role.min_replicas = ReadFieldPath(v); }},
                         {"template", [&](const Json& v) { role.pod_template = ReadFieldPath(v); }},
                         {"essential", [&](const Json& v) { role.essential = v.Bool(); }},
                         {"late", [&](const Json& v) { role.late = v.Bool(); }},
                     });
  Required(entry, "template");
  if (role.name.empty() == role.each.empty())
    entry.Fail("give either the role's `name`, or `each` for a list or mapping of roles");
  if (role.each.empty() && entry["nameFrom"]) entry["nameFrom"].Fail("goes only with `each`");
  if (!role.each.empty() && role.essential) entry["essential"].Fail("goes only with `name`");
  return role;
}

void ReadDescribedRoles(const Json& list, DescribedKind& kind) {
  for (const Json& entry : list.Items()) {
    DescribedKind::Role role = ReadDescribedRole(entry);
    if (!role.name.empty() && std::ranges::count(kind.roles, role.name, &DescribedKind::Role::name) > 0)
      entry["name"].Fail("the name is used twice");
    kind.roles.push_back(std::move(role));
  }
  if (std::ranges::all_of(kind.roles, &DescribedKind::Role::late)) list.Fail("list at least one role that is not late");
}

DescribedKind ReadDescribedKind(const Json& entry) {
  DescribedKind kind;
  ReadSection(entry, {
                         {"apiVersion", [&](const Json& v) { ReadApiVersion(v, kind); }},
                         {"kind", [&](const Json& v) { kind.name = ReadApiWord(v, v.String(), "SimJob"); }},
                         {"plural", [&](const Json& v) { kind.plural = ReadApiWord(v, v.String(), "simjobs"); }},
                         {"nameLabel", [&](const Json& v) { kind.name_label = v.String(); }},
                         {"roleLabel", [&](const Json& v) { kind.role_label = v.String(); }},
                         {"indexLabel", [&](const Json& v) { kind.index_label = v.String(); }},
                         {"suspendable", [&](const Json& v) { kind.suspendable = v.Bool(); }},
                         {"roles", [&](const Json& v) { ReadDescribedRoles(v, kind); }},
                     });
  for (const char* key : {"apiVersion", "kind", "plural", "roles"}) Required(entry, key);
  if (kind.role_label.empty() && (kind.roles.size() > 1 || !kind.roles[0].each.empty()))
    entry.Fail("a kind with several roles needs `roleLabel`, the label that gives a pod's role");
  return kind;
}

bool IsBuiltIn(const DescribedKind& described) {
  return std::ranges::any_of(AllApis(), [&](const Api& api) {
    return std::ranges::any_of(
        api.kinds, [&](const Kind& kind) { return kind.group == described.group && kind.name == described.name; });
  });
}

}  // namespace

std::vector<DescribedKind> ReadDescribedKinds(const Json& list) {
  if (list.Items().size() > kMostAddedKinds) list.Fail(fmt::format("Muster reads at most {}", kMostAddedKinds));
  std::vector<DescribedKind> kinds;
  for (const Json& entry : list.Items()) {
    DescribedKind kind = ReadDescribedKind(entry);
    if (IsBuiltIn(kind)) entry["kind"].Fail("Muster knows this kind already; remove it from the list");
    const auto same = [&](const DescribedKind& other) { return other.group == kind.group && other.name == kind.name; };
    if (std::ranges::any_of(kinds, same)) entry["kind"].Fail("the kind is described twice");
    kinds.push_back(std::move(kind));
  }
  return kinds;
}

}  // namespace muster
