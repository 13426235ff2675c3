#include "objects/gpus/admission.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <utility>

#include "formats/document.h"
#include "objects/api.h"
#include "objects/core/pod_size.h"
#include "objects/gpus/claim_template.h"
#include "objects/gpus/gpu_order.h"
#include "objects/gpus/pod_gpus.h"

namespace muster {
namespace {

class PodGpuEditor {
  using JsonObject = boost::json::object;
  using JsonArray = boost::json::array;

 public:
  explicit PodGpuEditor(const Json& pod) : before_(Parsed(pod)), pod_(before_) {}

  void EraseAssignment() {
    for (const std::string_view key : {kGpusKey, kCdiDevicesKey}) Annotations().erase(key);
  }

  // `field_path` is where a container finds its GPUs on the direct route.
  void Fill(const GpuOrder& order, std::string_view field_path) {
    if (!order.gpu_class.empty()) Annotations()[kGpuClassKey] = order.gpu_class;
    if (!order.selector_json.empty()) Annotations()[kGpuSelectorKey] = order.selector_json;
    Annotations().erase(kGpuRoutesKey);
    if (order.routes.several()) Annotations()[kGpuRoutesKey] = GpuRoutesText(order.routes);
    if (!order.by_name()) Annotate(order.gpus);
    for (const char* list : {"initContainers", "containers"}) {
      if (!Spec().contains(list)) continue;
      for (boost::json::value& container : ArrayAt(Spec(), list))
        FillContainer(container.as_object(), order, field_path);
    }
  }

  void AddClaim(const std::string& template_name) {
    ArrayAt(Spec(), "resourceClaims")
        .push_back(JsonObject{{"name", kGpuClaimName}, {"resourceClaimTemplateName", template_name}});
  }

  std::optional<AdmittedPod> Finish(std::string claim_template, std::string runtime_class) const {
    JsonArray patch;
    for (const char* path :
         {"/metadata/annotations", "/spec/initContainers", "/spec/containers", "/spec/resourceClaims"}) {
      boost::system::error_code missing;
      const boost::json::value* was = before_.find_pointer(path, missing);
      const boost::json::value* now = pod_.find_pointer(path, missing);
      if (now == nullptr || (was != nullptr && *was == *now)) continue;
      patch.push_back(JsonObject{{"op", "add"}, {"path", path}, {"value", *now}});
    }
    if (patch.empty()) return std::nullopt;
    return AdmittedPod{boost::json::serialize(pod_), boost::json::serialize(patch), std::move(claim_template),
                       std::move(runtime_class)};
  }

 private:
  static boost::json::value Parsed(const Json& pod) {
    boost::json::parse_options options;
    options.max_depth = kMaxNesting;
    boost::system::error_code error;
    boost::json::value parsed = boost::json::parse(pod.Dump(), error, {}, options);
    if (error) pod.Fail(error.message());
    return parsed;
  }

  // These create what is missing.
  static JsonObject& ObjectAt(JsonObject& parent, std::string_view key) {
    return parent[key].is_object() ? parent[key].get_object() : parent[key].emplace_object();
  }
  static JsonArray& ArrayAt(JsonObject& parent, std::string_view key) {
    return parent[key].is_array() ? parent[key].get_array() : parent[key].emplace_array();
  }
  JsonObject& Spec() { return ObjectAt(pod_.as_object(), "spec"); }
  JsonObject& Annotations() { return ObjectAt(ObjectAt(pod_.as_object(), "metadata"), "annotations"); }

  void Annotate(const GpuRequest& gpus) {
    Annotations()[kGpuCountKey] = fmt::to_string(gpus.count);
    if (gpus.memory > 0) Annotations()[kGpuMemoryKey] = FormatAmount(kMemory, gpus.memory);
    if (gpus.milli > 0) Annotations()[kGpuFractionKey] = fmt::format("{:g}", gpus.milli / double{kWholeGpu});
  }

  static void FillContainer(JsonObject& container, const GpuOrder& order, std::string_view field_path) {
    const std::string name = container["name"].is_string() ? container["name"].get_string().c_str() : "";
    const bool gets_gpus = std::ranges::count(order.containers, name) > 0;
    if (order.routes.Has(GpuRoute::kDirect)) SetVisibleDevices(ArrayAt(container, "env"), gets_gpus, field_path);
    if (!gets_gpus) return;
    JsonObject& resources = ObjectAt(container, "resources");
    if (order.routes.Is(GpuRoute::kDra))
      ArrayAt(resources, "claims").emplace_back(JsonObject()).get_object()["name"] = kGpuClaimName;
    for (const char* list : {"requests", "limits"}) {
      if (resources.contains(list)) ReplaceResources(ObjectAt(resources, list), order);
    }
  }

  static void ReplaceResources(JsonObject& amounts, const GpuOrder& order) {
    for (const std::string& name : order.resources) {
      if (!amounts.contains(name)) continue;
      const boost::json::value amount = amounts[name];
      amounts.erase(name);
      if (order.by_name()) amounts[order.accelerator] = amount;
    }
  }

  // CUDA images preset the variable to `all`, so a container that gets no GPU has to be told so.
  static void SetVisibleDevices(JsonArray& env, bool gets_gpus, std::string_view field_path) {
    const auto is_it = [](boost::json::value& variable) {
      return variable.as_object()["name"] == boost::json::value(kVisibleDevices);
    };
    JsonObject variable{{"name", kVisibleDevices}};
    if (gets_gpus) {
      variable["valueFrom"].emplace_object()["fieldRef"] = {{"apiVersion", "v1"}, {"fieldPath", field_path}};
    } else if (std::ranges::none_of(env, is_it)) {
      variable["value"] = "void";
    } else {
      return;
    }
    env.erase(std::remove_if(env.begin(), env.end(), is_it), env.end());
    env.push_back(std::move(variable));
  }

  boost::json::value before_;
  boost::json::value pod_;
};

// A second pass must not hand the GPUs to a container that the first one passed over.
bool WasAdmitted(const Json& spec, const GpuOrder& order) {
  return order.resources.empty() && ReadsGpusAnnotation(spec);
}

}  // namespace

bool GpuAdmission::Reads(const Object& object) {
  return std::holds_alternative<ResourceClass>(object) || std::holds_alternative<Group>(object);
}

void GpuAdmission::Set(const Object& object) {
  Remove(object);
  if (const auto* added = std::get_if<ResourceClass>(&object)) classes_.emplace(added->ref.name, *added);
  const auto* group = std::get_if<Group>(&object);
  if (group != nullptr && group->wishes.gpu_share) group_shares_.emplace(group->ref.Key(), *group->wishes.gpu_share);
}

void GpuAdmission::Remove(const Object& object) {
  if (const auto* removed = std::get_if<ResourceClass>(&object)) classes_.erase(removed->ref.name);
  if (const auto* group = std::get_if<Group>(&object)) group_shares_.erase(group->ref.Key());
}

std::optional<GpuRequest> GpuAdmission::GroupShareOf(const Json& pod, std::string_view ns) const {
  if (group_shares_.empty()) return std::nullopt;
  const std::optional<Membership> membership = ReadMembership({Metadata(pod["metadata"]), ns, pod["spec"]});
  if (!membership) return std::nullopt;
  for (const ObjectRef* group : {&membership->group, &membership->workload}) {
    if (const auto found = group_shares_.find(group->Key()); found != group_shares_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<AdmittedPod> GpuAdmission::Admit(const Json& pod, std::string_view ns) const {
  const Json spec = pod["spec"];
  if (std::ranges::count(settings_.scheduler_names, spec["schedulerName"].String("default-scheduler")) == 0)
    return std::nullopt;
  // The scheduler will not place it, and says why.
  if (FindExcess(spec)) return std::nullopt;
  std::optional<GpuOrder> order = ReadGpuOrder(pod, classes_, GroupShareOf(pod, ns), settings_);
  const bool assigned = static_cast<bool>(pod["metadata"]["annotations"][kGpusKey]);
  if (!spec["nodeName"].String().empty()) {
    // A pod that is restored with its assignment is counted as it stands.
    if (!order || (assigned && order->resources.empty())) return std::nullopt;
    spec["nodeName"].Fail("a pod that names its node bypasses Muster, and would start without its GPUs");
  }
  if (order && WasAdmitted(spec, *order)) order.reset();
  if (!order && !HasGpuAssignment(pod["metadata"]["annotations"])) return std::nullopt;

  PodGpuEditor editor(pod);
  editor.EraseAssignment();
  if (!order) return editor.Finish({}, {});
  const Settings::DirectRoute& direct = settings_.direct_route;
  editor.Fill(*order, direct.cdi_names ? kCdiDevicesFieldPath : kGpusFieldPath);
  if (!order->routes.Is(GpuRoute::kDra)) {
    // Only NVIDIA's runtime reads the variable, and under the GPU Operator it is not the default one.
    const bool needs_runtime = order->routes.Has(GpuRoute::kDirect) && spec["runtimeClassName"].String().empty();
    return editor.Finish({}, needs_runtime ? direct.runtime_class : "");
  }
  GpuClaimTemplate claim = MakeGpuClaimTemplate(ns, order->gpus, order->selector, settings_.gpu_shares.shares_per_gpu);
  editor.AddClaim(claim.name);
  return editor.Finish(std::move(claim.json), {});
}

}  // namespace muster
