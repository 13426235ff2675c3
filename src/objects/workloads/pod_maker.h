#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "model/pod.h"
#include "objects/kinds.h"

namespace muster {

// Makes pods from a template as a controller does. A copy shares no changes with its original, so a role's maker can
// be copied for each replica. Valid as long as the workload's document. Everything here throws FieldError.
class PodMaker {
 public:
  using Path = std::vector<std::string>;

  // From `parent[key]`, which must be a valid pod template. The workload owns the pods, unless OwnedBy says otherwise.
  PodMaker(const Json& workload, const Json& parent, std::string_view key = "template");
  // For a pod that is put together field by field; faults are reported at `source`.
  static PodMaker FromParts(const Json& workload, const Json& source);

  const std::string& workload_name() const { return workload_name_; }

  PodMaker& Label(std::string_view key, std::string_view value);
  PodMaker& Annotate(std::string_view key, std::string_view value);
  PodMaker& LabelAndAnnotate(std::string_view key, std::string_view value);
  // An object between the workload and the pod.
  PodMaker& OwnedBy(std::string_view api_version, std::string_view kind, std::string_view name);
  PodMaker& SetText(Path path, std::string_view text);
  // Replaces the value at `path`; but a mapping adds to a mapping, and a list to a list. Ignores `null`.
  PodMaker& Merge(Path path, std::string json);
  // Requires the pod to share a value of `topology_key` with the pods that have this label.
  PodMaker& KeepWith(std::string_view key, std::string_view value, std::string_view topology_key);
  // Also keeps that domain clear of pods with any other value of the label.
  PodMaker& KeepExclusive(std::string_view key, std::string_view value, std::string_view topology_key);

  ExpandedPod Make(std::string_view name) const;
  // The pod as the engine will see it, less the claims that are made only once it exists.
  Pod Foresee(std::string_view role) const;

 private:
  struct Edit {
    Path path;
    std::string json;
  };

  PodMaker() = default;
  void BelongTo(const Json& workload);

  Json source_;
  std::string workload_name_;
  std::string ns_;
  std::string owner_;  // JSON.
  std::vector<Edit> edits_;
};

// The pods of one workload, in the order of their creation.
class Expansion {
 public:
  // Beyond this a mistyped count would exhaust memory.
  static constexpr int kMostPods = 100'000;

  // Fails at `count_field` unless there is room for `count` more pods.
  void Expect(int64_t count, const Json& count_field) const;
  // Fails at `source` if `count` pods that each come after all of `after` are too many to list.
  static void ExpectWaits(int64_t count, const std::vector<std::string>& after, const Json& source);
  // Returns the pod's name.
  std::string Add(const PodMaker& maker, std::string name, const std::vector<std::string>& after = {},
                  ExpandedPod::Awaits awaits = ExpandedPod::Awaits::kReady);
  // Nothing for a suspended workload, which has been checked all the same.
  std::vector<ExpandedPod> Finish(bool suspended = false) &&;

 private:
  std::vector<ExpandedPod> pods_;
};

// The pods of one batch Job that run together: `parallelism`, capped by `completions`.
int PodsOfJob(const Json& job_spec);
// The maker of pod `index` of the batch Job with this name.
PodMaker AsJobPod(PodMaker maker, std::string_view job_name, int index, bool indexed);

// `text` as a JSON string.
std::string QuoteJson(std::string_view text);
// Stands in for the UID or hash that a cluster would give: equal for equal text.
std::string StableHash(std::string_view text);

}  // namespace muster
