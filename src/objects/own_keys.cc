#include "objects/own_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "objects/fields.h"

namespace muster {
namespace {

constexpr std::string_view kOwnKeyPrefix = "muster.dev/";
constexpr size_t kMostOwnKeys = 100;
constexpr size_t kLongestKeyName = 63;  // As in Kubernetes.

// Every key that Muster reads or writes, on any kind.
constexpr auto kKnownKeyNames = std::to_array<std::string_view>({"allowed-queues",
                                                                 "bumped",
                                                                 "cdi-devices",
                                                                 "exclusive-domain",
                                                                 "gang",
                                                                 "gpu-class",
                                                                 "gpu-count",
                                                                 "gpu-fraction",
                                                                 "gpu-memory",
                                                                 "gpu-route",
                                                                 "gpu-routes",
                                                                 "gpu-selector",
                                                                 "gpus",
                                                                 "hold",
                                                                 "kept",
                                                                 "kinds-checksum",
                                                                 "last-checkpoint",
                                                                 "max-runtime",
                                                                 "min-members",
                                                                 "movable",
                                                                 "needs",
                                                                 "no-room",
                                                                 "node-request",
                                                                 "notice",
                                                                 "pod-group",
                                                                 "pod-set",
                                                                 "preemptible",
                                                                 "prefers",
                                                                 "quarantined",
                                                                 "queue",
                                                                 "release",
                                                                 "requested-for",
                                                                 "requeue",
                                                                 "requeued",
                                                                 "requeues",
                                                                 "role-topology-preferred",
                                                                 "role-topology-required",
                                                                 "settings",
                                                                 "stop-at",
                                                                 "suspendable",
                                                                 "throughput-metric",
                                                                 "throughput-pattern",
                                                                 "timed-out",
                                                                 "topology-preferred",
                                                                 "topology-required",
                                                                 "user",
                                                                 "whole-node"});

void CollectOwnKeys(const Json& value, bool in_template, std::vector<OwnKey>& keys) {
  if (value.type() == Json::Type::kArray) {
    for (const Json& item : value.Items()) CollectOwnKeys(item, in_template, keys);
  }
  if (value.type() != Json::Type::kObject) return;
  for (const auto& [name, field] : value.Fields()) {
    if ((name != "labels" && name != "annotations") || field.type() != Json::Type::kObject) {
      if (in_template) CollectOwnKeys(field, true, keys);
      continue;
    }
    for (const auto& [key, text] : field.Fields()) {
      if (key.starts_with(kOwnKeyPrefix) && keys.size() < kMostOwnKeys)
        keys.push_back({key, text, name == "labels", in_template});
    }
  }
}

}  // namespace

bool OwnKey::known() const { return std::ranges::count(kKnownKeyNames, key.substr(kOwnKeyPrefix.size())) > 0; }

std::string OwnKey::Warning() const {
  const std::string_view name = key.substr(kOwnKeyPrefix.size(), kLongestKeyName);
  return fmt::format("Muster ignores the unknown {1} {0}{2}; did you mean {0}{3}?", kOwnKeyPrefix,
                     is_label ? "label" : "annotation", name,
                     NearestName(name, {kKnownKeyNames.begin(), kKnownKeyNames.end()}));
}

std::vector<OwnKey> FindOwnKeys(const Json& manifest) {
  std::vector<OwnKey> keys;
  if (manifest.type() != Json::Type::kObject) return keys;
  CollectOwnKeys(manifest["metadata"], false, keys);
  CollectOwnKeys(manifest["spec"], true, keys);
  return keys;
}

}  // namespace muster
