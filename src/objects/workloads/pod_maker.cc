#include "objects/workloads/pod_maker.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <memory>
#include <utility>

#include "objects/core/pods.h"
#include "objects/fields.h"
#include "objects/gpus/admission.h"

namespace muster {
namespace {

std::string OwnerJson(std::string_view api_version, std::string_view kind, std::string_view name,
                      std::string_view uid) {
  return fmt::format(R"([{{"apiVersion":{},"kind":{},"name":{},"uid":{},"controller":true}}])", QuoteJson(api_version),
                     QuoteJson(kind), QuoteJson(name), QuoteJson(uid));
}

std::string MadeUpUid(std::string_view kind, std::string_view ns, std::string_view name) {
  return StableHash(fmt::format("{}/{}/{}", kind, ns, name));
}

void MergeValue(boost::json::value& into, const boost::json::value& from) {
  if (from.is_null()) return;
  if (into.is_object() && from.is_object()) {
    for (const auto& field : from.get_object()) MergeValue(into.get_object()[field.key()], field.value());
  } else if (into.is_array() && from.is_array()) {
    into.get_array().insert(into.get_array().end(), from.get_array().begin(), from.get_array().end());
  } else {
    into = from;
  }
}

boost::json::object& AsObject(boost::json::value& value) {
  return value.is_object() ? value.get_object() : value.emplace_object();
}

}  // namespace

PodMaker::PodMaker(const Json& workload, const Json& parent, std::string_view key) : source_(Required(parent, key)) {
  CheckPodTemplate(source_);
  BelongTo(workload);
  Merge({"metadata", "labels"}, source_["metadata"]["labels"].Dump());
  Merge({"metadata", "annotations"}, source_["metadata"]["annotations"].Dump());
  Merge({"spec"}, source_["spec"].Dump());
}

PodMaker PodMaker::FromParts(const Json& workload, const Json& source) {
  PodMaker maker;
  maker.source_ = source;
  maker.BelongTo(workload);
  return maker;
}

void PodMaker::BelongTo(const Json& workload) {
  const ObjectRef ref = ReadNamespacedRef(workload["kind"].String(), workload);
  workload_name_ = ref.name;
  ns_ = ref.ns;
  owner_ = OwnerJson(workload["apiVersion"].String(), ref.kind, ref.name,
                     ref.uid.empty() ? MadeUpUid(ref.kind, ns_, ref.name) : ref.uid);
}

PodMaker& PodMaker::Label(std::string_view key, std::string_view value) {
  return SetText({"metadata", "labels", std::string(key)}, value);
}

PodMaker& PodMaker::Annotate(std::string_view key, std::string_view value) {
  return SetText({"metadata", "annotations", std::string(key)}, value);
}

PodMaker& PodMaker::LabelAndAnnotate(std::string_view key, std::string_view value) {
  return Label(key, value).Annotate(key, value);
}

PodMaker& PodMaker::OwnedBy(std::string_view api_version, std::string_view kind, std::string_view name) {
  owner_ = OwnerJson(api_version, kind, name, MadeUpUid(kind, ns_, name));
  return *this;
}

PodMaker& PodMaker::SetText(Path path, std::string_view text) { return Merge(std::move(path), QuoteJson(text)); }

PodMaker& PodMaker::Merge(Path path, std::string json) {
  if (json != "null") edits_.push_back({std::move(path), std::move(json)});
  return *this;
}

PodMaker& PodMaker::KeepWith(std::string_view key, std::string_view value, std::string_view topology_key) {
  return Merge({"spec", "affinity", "podAffinity", "requiredDuringSchedulingIgnoredDuringExecution"},
               fmt::format(R"([{{"topologyKey":{},"labelSelector":{{"matchLabels":{{{}:{}}}}}}}])",
                           QuoteJson(topology_key), QuoteJson(key), QuoteJson(value)));
}

PodMaker& PodMaker::KeepExclusive(std::string_view key, std::string_view value, std::string_view topology_key) {
  KeepWith(key, value, topology_key);
  return Merge({"spec", "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution"},
               fmt::format(R"([{{"topologyKey":{0},"labelSelector":{{"matchExpressions":[)"
                           R"({{"key":{1},"operator":"Exists"}},{{"key":{1},"operator":"NotIn","values":[{2}]}}]}}}}])",
                           QuoteJson(topology_key), QuoteJson(key), QuoteJson(value)));
}

ExpandedPod PodMaker::Make(std::string_view name) const {
  boost::json::value pod = {
      {"apiVersion", "v1"},
      {"kind", "Pod"},
      {"metadata", {{"name", name}, {"namespace", ns_}, {"ownerReferences", boost::json::parse(owner_)}}}};
  boost::json::parse_options options;
  options.max_depth = 100;
  for (const Edit& edit : edits_) {
    boost::json::value* at = &pod;
    for (const std::string& step : edit.path) at = &AsObject(*at)[step];
    boost::json::error_code error;
    MergeValue(*at, boost::json::parse(edit.json, error, {}, options));
    if (error) source_.Fail("no pod can be made from this: " + error.message());
  }
  return {.json = boost::json::serialize(pod)};
}

Pod PodMaker::Foresee(std::string_view role) const {
  JsonParser parser;
  Json json = parser.Parse(Make(fmt::format("{}-{}", workload_name_, role)).json);
  Pod pod;
  try {
    // Only the engine knows the classes and the route for shares, but the spellings of shares are settled here.
    const std::string scheduler(json["spec"]["schedulerName"].String("default-scheduler"));
    const std::optional<AdmittedPod> admitted = GpuAdmission({.scheduler_names = {scheduler}}).Admit(json, ns_);
    if (admitted) json = parser.Parse(admitted->json);
    pod = ReadPod(json);
  } catch (const FieldError& error) {
    source_.Fail("the pod made from this is not valid: " + error.Describe(json));
  }
  pod.gated = false;
  pod.links = nullptr;
  if (!pod.relations) return pod;
  Relations relations = *pod.relations;
  std::erase_if(relations.volume_claims, [](const ClaimUse& claim) { return claim.generated; });
  pod.relations = relations == Relations{} ? nullptr : std::make_shared<const Relations>(std::move(relations));
  return pod;
}

void Expansion::Expect(int64_t count, const Json& count_field) const {
  const int64_t total = count + static_cast<int64_t>(pods_.size());
  if (total > kMostPods) {
    count_field.Fail(fmt::format("this makes {} pods; one workload may expand to at most {}", total, kMostPods));
  }
}

void Expansion::ExpectWaits(int64_t count, const std::vector<std::string>& after, const Json& source) {
  constexpr int64_t kMostWaits = 10'000'000;
  if (count * static_cast<int64_t>(after.size()) > kMostWaits) {
    source.Fail(fmt::format("{} pods that each wait for {} others are too many to expand", count, after.size()));
  }
}

std::string Expansion::Add(const PodMaker& maker, std::string name, const std::vector<std::string>& after,
                           ExpandedPod::Awaits awaits) {
  ExpandedPod& pod = pods_.emplace_back(maker.Make(name));
  pod.after = after;
  pod.awaits = awaits;
  return name;
}

std::vector<ExpandedPod> Expansion::Finish(bool suspended) && {
  if (suspended) pods_.clear();
  return std::move(pods_);
}

int PodsOfJob(const Json& job_spec) {
  const int parallelism = ReadCount(job_spec["parallelism"]).value_or(1);
  return std::min(parallelism, ReadCount(job_spec["completions"]).value_or(parallelism));
}

PodMaker AsJobPod(PodMaker maker, std::string_view job_name, int index, bool indexed) {
  maker.Label("batch.kubernetes.io/job-name", job_name).Label("job-name", job_name);
  if (indexed) maker.LabelAndAnnotate("batch.kubernetes.io/job-completion-index", fmt::to_string(index));
  return maker;
}

std::string QuoteJson(std::string_view text) { return boost::json::serialize(boost::json::string_view(text)); }

// FNV-1a: std::hash differs between libraries.
std::string StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

}  // namespace muster
