#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "formats/json.h"
#include "model/object.h"
#include "model/settings.h"

namespace muster {

struct AdmittedPod {
  std::string json;
  std::string patch;           // The same change, as a JSON Patch (RFC 6902).
  std::string claim_template;  // A manifest that must exist for the pod to get its claim; empty for none.
  std::string runtime_class;   // To be given to the pod as well, if the cluster has it; empty for none.
};

// Rewrites a new pod so that its containers really get the GPUs that it asks for by a class or as a share. Claims and
// environment cannot be added later. The webhook and the simulator both use this. Not thread-safe.
class GpuAdmission {
 public:
  explicit GpuAdmission(Settings settings) : settings_(std::move(settings)) {}
  void Configure(const Settings& settings) { settings_ = settings; }

  // It reads resource classes and the shares of groups; other objects are ignored.
  static bool Reads(const Object& object);
  void Set(const Object& object);
  void Remove(const Object& object);

  // Nothing for a pod that stays as it is, such as another scheduler's or one that was admitted before.
  // Throws FieldError for a pod that is to be refused.
  std::optional<AdmittedPod> Admit(const Json& pod, std::string_view ns) const;

 private:
  std::optional<GpuRequest> GroupShareOf(const Json& pod, std::string_view ns) const;

  Settings settings_;
  std::map<std::string, ResourceClass> classes_;    // By name.
  std::map<std::string, GpuRequest> group_shares_;  // By ObjectRef::Key.
};

}  // namespace muster
