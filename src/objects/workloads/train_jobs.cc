// A TrainJob of Kubeflow Trainer runs as a JobSet of its name, made from a runtime. That JobSet is the gang.

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/gangs/group_fields.h"
#include "objects/wishes.h"
#include "objects/workloads/derived.h"
#include "objects/workloads/lifecycle.h"

namespace muster {
namespace {

constexpr std::string_view kTrainerGroup = "trainer.kubeflow.org";
// The name of the trainer's container, and of the replicated Job of an MPI runtime's workers.
constexpr std::string_view kTrainerNode = "node";

Group ReadTrainJob(const Json& job) {
  Group group = StartGroup("trainer.kubeflow.org/TrainJob", job);
  LimitRuntime(job["spec"]["activeDeadlineSeconds"], group.wishes);
  AllowSuspension(group);
  return group;
}

boost::json::value* FindNamed(boost::json::value& list, const boost::json::value& item) {
  const auto name = [](const boost::json::value& each) {
    return each.is_object() ? each.get_object().if_contains("name") : nullptr;
  };
  if (!list.is_array() || name(item) == nullptr) return nullptr;
  for (boost::json::value& each : list.get_array()) {
    if (name(each) != nullptr && *name(each) == *name(item)) return &each;
  }
  return nullptr;
}

// As Kubernetes patches: mappings merge, lists of named items merge by name, and anything else is replaced.
void PatchByName(boost::json::value& into, const boost::json::value& patch) {
  const auto named = [](const boost::json::value& item) {
    return item.is_object() && item.get_object().contains("name");
  };
  if (into.is_object() && patch.is_object()) {
    for (const auto& field : patch.get_object()) PatchByName(into.get_object()[field.key()], field.value());
  } else if (into.is_array() && patch.is_array() && std::ranges::all_of(patch.get_array(), named)) {
    for (const boost::json::value& item : patch.get_array()) {
      boost::json::value* old = FindNamed(into, item);
      PatchByName(old != nullptr ? *old : into.get_array().emplace_back(nullptr), item);
    }
  } else {
    into = patch;
  }
}

const std::string& FindRuntime(const Json& job, const Blueprints& blueprints) {
  const Json ref = Required(Required(job, "spec"), "runtimeRef");
  const bool local = ReadChoice(ref["kind"], false, {{"ClusterTrainingRuntime", false}, {"TrainingRuntime", true}});
  const std::string_view kind = local ? "TrainingRuntime" : "ClusterTrainingRuntime";
  const ObjectRef runtime{.kind = fmt::format("{}/{}", kTrainerGroup, kind),
                          .ns = std::string(local ? ReadNamespace(job) : ""),
                          .name = std::string(Required(ref, "name").String())};
  const auto found = blueprints.find(runtime.Key());
  if (found == blueprints.end())
    ref["name"].Fail(fmt::format("there is no {} {}, from which the pods are made", kind, runtime.Path()));
  return found->second;
}

// What a TrainJob changes in the replicated Jobs of its runtime.
struct TrainerOverrides {
  std::optional<int> nodes;
  boost::json::object resources;
};

// A patch for one replicated Job of the runtime.
boost::json::object TrainerPatch(const Json& entry, const Json& policy, const TrainerOverrides& trainer) {
  const Json step = entry["template"]["metadata"]["labels"]["trainer.kubeflow.org/trainjob-ancestor-step"];
  const bool is_trainer = ReadText(step) == "trainer";
  const bool is_mpi_node = policy["mpi"] && entry["name"].String() == kTrainerNode;
  const bool launcher_is_node = policy["mpi"]["runLauncherAsNode"].Bool();
  std::optional<int> pods;
  if (is_trainer) pods = policy["mpi"] || !trainer.nodes ? ReadCount(policy["numNodes"], 1).value_or(1) : trainer.nodes;
  if (is_mpi_node && trainer.nodes) pods = launcher_is_node ? std::max(*trainer.nodes - 1, 1) : *trainer.nodes;

  boost::json::object patch{{"name", Required(entry, "name").String()}};
  boost::json::object& spec = MappingAt(MappingAt(patch, "template"), "spec");
  if (pods) spec["parallelism"] = *pods;
  if (pods) spec["completions"] = *pods;
  const bool has_container =
      std::ranges::any_of(entry["template"]["spec"]["template"]["spec"]["containers"].Items(),
                          [](const Json& each) { return each["name"].String() == kTrainerNode; });
  if (has_container && (is_trainer || (is_mpi_node && launcher_is_node))) {
    MappingAt(MappingAt(spec, "template"), "spec")["containers"].emplace_array().push_back(
        boost::json::object{{"name", kTrainerNode}, {"resources", trainer.resources}});
  }
  return patch;
}

std::vector<std::string> DeriveFromTrainJob(const Json& job, const Blueprints& blueprints) {
  const Json spec = job["spec"];
  JsonParser parser;
  const Json runtime = parser.Parse(FindRuntime(job, blueprints));
  for (const char* older : {"podTemplateOverrides", "podSpecOverrides"}) {
    if (spec[older]) spec[older].Fail("cannot be simulated; say the same in runtimePatches");
  }
  const TrainerOverrides trainer{ReadCount(spec["trainer"]["numNodes"], 1),
                                 Editable(spec["trainer"]["resourcesPerNode"])};
  boost::json::value job_set;
  boost::json::object changes{{"suspend", spec["suspend"].Bool()}};
  try {
    const Json source = Required(Required(runtime, "spec"), "template");
    job_set = Editable(source);
    boost::json::array& patches = changes["replicatedJobs"].emplace_array();
    for (const Json& entry : Required(Required(source, "spec"), "replicatedJobs").Items())
      patches.push_back(TrainerPatch(entry, runtime["spec"]["mlPolicy"], trainer));
  } catch (const FieldError& error) {
    spec["runtimeRef"].Fail("the runtime is malformed: " + error.Describe(runtime));
  }
  for (const Json& patch : spec["runtimePatches"].Items())
    PatchByName(job_set, Editable(patch["trainingRuntimeSpec"]["template"]));
  PatchByName(job_set.get_object()["spec"], changes);
  const boost::json::object metadata = MappingAt(job_set.get_object(), "metadata");
  return {DerivedWorkload(job, "jobset.x-k8s.io/v1alpha2", "JobSet", ReadNamespacedRef("", job).name, metadata,
                          MappingAt(job_set.get_object(), "spec"))};
}

}  // namespace

Api TrainJobsApi() {
  const auto runtime = [](std::string_view name, std::string_view plural, bool namespaced) {
    return Kind{.group = kTrainerGroup,
                .versions = {"v1alpha1"},
                .name = name,
                .plural = plural,
                .namespaced = namespaced,
                .blueprint = true};
  };
  return {.kinds = {Readable<ReadTrainJob>({.group = kTrainerGroup,
                                            .versions = {"v1alpha1"},
                                            .name = "TrainJob",
                                            .plural = "trainjobs",
                                            .derive = DeriveFromTrainJob}),
                    runtime("TrainingRuntime", "trainingruntimes", true),
                    runtime("ClusterTrainingRuntime", "clustertrainingruntimes", false)}};
}

}  // namespace muster
