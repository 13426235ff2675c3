#include "tests/e2e/random_cluster.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

// The order in which arguments are evaluated is unspecified, so no call here draws in two of its arguments.

namespace muster {
namespace {

constexpr int kIslandNodes = 4;
constexpr int kIslandPods = 7;
constexpr std::string_view kCsiDriver = "disks.example.com";

std::string NamespacePart(const std::string& key) { return key.substr(0, key.find('/')); }
std::string NamePart(const std::string& key) { return key.substr(key.find('/') + 1); }

std::string ClaimManifest(const std::string& key, std::string_view access, std::string_view spec, bool bound) {
  return fmt::format(R"(
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{namespace: {}, name: {}, annotations: {{{}}}}}
spec: {{accessModes: [{}], resources: {{requests: {{storage: 10Gi}}}}, {}}}
)",
                     NamespacePart(key), NamePart(key), bound ? "pv.kubernetes.io/bind-completed: 'yes'" : "", access,
                     spec);
}

// A CSI volume, and a claim that is bound to it.
std::string BoundClaimManifests(const std::string& key, std::string_view access, std::string_view labels = {},
                                std::string_view spec = {}, std::string_view driver = kCsiDriver) {
  return ClaimManifest(key, access, "volumeName: " + NamePart(key), true) +
         fmt::format(R"(---
apiVersion: v1
kind: PersistentVolume
metadata: {{name: {0}, labels: {{{3}}}}}
spec: {{accessModes: [{2}], capacity: {{storage: 10Gi}}, claimRef: {{namespace: {1}, name: {0}}},
       csi: {{driver: {5}, volumeHandle: {0}}}, {4}}}
)",
                     NamePart(key), NamespacePart(key), access, labels, spec, driver);
}

std::string ClassManifest(const std::string& name, std::string_view provisioner, std::string_view more) {
  return fmt::format(
      "\n---\n{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {}}}, "
      "provisioner: {}, {}}}\n",
      name, provisioner, more);
}

std::string ClaimVolume(const std::string& claim) {
  return fmt::format("{{name: {0}, persistentVolumeClaim: {{claimName: {0}}}}}", NamePart(claim));
}

std::string RequiredPodTerms(std::string_view sort, const std::string& terms) {
  return fmt::format("{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{}]}}", sort, terms);
}

}  // namespace

struct Island::Draft {
  ProbePod probe;
  std::vector<std::string> spec;
  std::vector<std::string> affinity;
  std::vector<std::string> volumes;

  // Mounts a new claim, and returns its `namespace/name`.
  std::string NewClaim() {
    std::string claim = fmt::format("{}-{}", probe.pod.name, volumes.size());
    volumes.push_back(ClaimVolume(claim));
    return claim;
  }
};

struct Island::Constraint {
  std::string name;
  void (Island::*add)(Draft&);
  bool binds_claim = false;
};

const std::vector<Island::Constraint>& Island::Constraints() {
  static const std::vector<Constraint> constraints = {
      {"resources", &Island::AddResources},
      {"node selector", &Island::AddNodeSelector},
      {"node affinity", &Island::AddNodeAffinity},
      {"tolerations", &Island::AddTolerations},
      {"host port", &Island::AddHostPort},
      {"pod affinity", &Island::AddPodAffinity},
      {"pod anti-affinity", &Island::AddPodAntiAffinity},
      {"topology spread", &Island::AddSpread},
      {"volume topology", &Island::AddBoundVolume},
      {"attach limit", &Island::AddAttachedVolume},
      {"shared claim", &Island::AddSharedClaim},
      {"local volume", &Island::AddLocalVolume, true},
      {"provisioned volume", &Island::AddProvisionedVolume, true},
  };
  return constraints;
}

std::vector<std::string> Island::ConstraintNames() {
  std::vector<std::string> names;
  for (const Constraint& constraint : Constraints()) names.push_back(constraint.name);
  return names;
}

std::string Island::Namespaces() {
  return R"(
---
{apiVersion: v1, kind: Namespace, metadata: {name: red, labels: {team: red}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: blue, labels: {team: blue}}}
)";
}

Island::Island(int number, Dice& dice) : name_(fmt::format("i{}", number)), dice_(dice) {
  for (int i = 0; i < kIslandNodes; ++i) AddNode(i);
  for (int i = 0; i < kIslandPods; ++i) AddBoundPod(i);
}

std::string Island::NodeName(int index) const { return fmt::format("{}-n{}", name_, index); }

void Island::AddNode(int index) {
  TestNode node{.name = NodeName(index), .gpus = 4 * dice_.Below(3)};
  node.labels = {{name_ + "/host", node.name}, {"rank", std::to_string(dice_.Below(4))}};
  if (!dice_.OneIn(6)) {
    node.labels["topology.kubernetes.io/zone"] = node.labels[name_ + "/zone"] = dice_.Pick({"east", "west"});
  }
  if (!dice_.OneIn(4)) node.labels["disk"] = dice_.Pick({"ssd", "hdd"});
  node.allocatable = {{"example.com/" + node.name, "1"},
                      {"cpu", dice_.Pick({"4", "4500m", "8"})},
                      {"memory", dice_.Pick({"8Gi", "16G", "17e9"})},
                      {"ephemeral-storage", dice_.Pick({"10Gi", "100Gi"})},
                      {"hugepages-2Mi", dice_.Pick({"0", "1Gi"})},
                      {"pods", dice_.OneIn(20) ? "2" : "110"}};
  if (dice_.OneIn(12)) node.spec = "unschedulable: true, ";
  if (dice_.OneIn(4)) {
    const std::string value = dice_.Pick({"a", "b"});
    node.spec += fmt::format("taints: [{{key: pool, value: {}, effect: {}}}]", value,
                             dice_.Pick({"NoSchedule", "NoExecute", "PreferNoSchedule"}));
  }
  manifests_ += NodeManifest(node);
  manifests_ += fmt::format(
      "---\n{{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {{name: {0}}}, spec: "
      "{{drivers: [{{name: {1}, nodeID: {0}, allocatable: {{count: {2}}}}}]}}}}\n",
      node.name, kCsiDriver, 1 + dice_.Below(2));
}

TestPod Island::DrawPod(const std::string& name) {
  return {.name = dice_.Pick({"red", "red", "blue"}) + "/" + name,
          .labels = {{"island", name_}, {"app", dice_.Pick({"a", "a", "b"})}, {"rev", dice_.Pick({"1", "2"})}}};
}

void Island::AddBoundPod(int index) {
  TestPod pod = DrawPod(fmt::format("{}-p{}", name_, index));
  pod.scheduler = "another-scheduler";
  pod.gpus = dice_.Below(3);
  pod.requests = {{"cpu", dice_.Pick({"250m", "1"})}, {"memory", dice_.Pick({"1Gi", "2G"})}};
  pod.spec = fmt::format("nodeName: {}, ", NodeName(dice_.Below(kIslandNodes)));
  if (dice_.OneIn(2)) pod.container = DrawHostPort();
  if (dice_.OneIn(12))
    pod.spec += fmt::format("affinity: {{{}}}, ", RequiredPodTerms("podAntiAffinity", DrawPodTerm()));
  if (dice_.OneIn(3)) {
    manifests_ += BoundClaimManifests(pod.name, dice_.Pick({"ReadWriteOnce", "ReadWriteOncePod"}));
    pod.spec += fmt::format("volumes: [{}]", ClaimVolume(pod.name));
    claims_in_use_.push_back(pod.name);
  }
  manifests_ += PodManifest(pod);
  if (dice_.OneIn(8)) manifests_ += "status: {phase: Succeeded}\n";
}

std::string Island::DrawTopologyKey() { return dice_.Pick({name_ + "/host", name_ + "/zone"}); }

std::string Island::DrawPodSelector() {
  return fmt::format(
      "labelSelector: {{matchLabels: {{island: {}}}, matchExpressions: [{}]}}", name_,
      dice_.Pick({"", "{key: app, operator: In, values: [a]}", "{key: app, operator: NotIn, values: [a]}",
                  "{key: app, operator: In, values: [b, c]}", "{key: app, operator: Exists}"}));
}

std::string Island::DrawPodTerm() {
  const std::vector<std::string> parts = {
      "topologyKey: " + DrawTopologyKey(), DrawPodSelector(),
      dice_.Pick({"", "", "namespaces: [blue]", "namespaceSelector: {}",
                  "namespaceSelector: {matchLabels: {team: red}}",
                  "namespaces: [blue], namespaceSelector: {matchLabels: {team: red}}", "matchLabelKeys: [rev]",
                  "mismatchLabelKeys: [rev]"})};
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string Island::DrawNodeTerm() {
  return fmt::format("{{matchExpressions: [{{{}}}]}}",
                     dice_.Pick({"key: disk, operator: In, values: [ssd]", "key: disk, operator: NotIn, values: [ssd]",
                                 "key: disk, operator: Exists", "key: disk, operator: DoesNotExist",
                                 "key: rank, operator: Gt, values: ['1']", "key: rank, operator: Lt, values: ['2']",
                                 "key: topology.kubernetes.io/zone, operator: In, values: [east]"}));
}

std::string Island::DrawHostPort() {
  const std::string protocol = dice_.Pick({"TCP", "TCP", "UDP"});
  return fmt::format("ports: [{{containerPort: 80, hostPort: 8080, protocol: {}, hostIP: '{}'}}]", protocol,
                     dice_.Pick({"", "0.0.0.0", "192.0.2.1", "192.0.2.2"}));
}

ProbePod Island::DrawProbe(const std::string& name) {
  Draft draft{.probe = {.pod = DrawPod(name_ + "-" + name), .node = NodeName(dice_.Below(kIslandNodes))}};
  ProbePod& probe = draft.probe;
  probe.pod.requests["example.com/" + probe.node] = "1";
  std::vector<int> chosen = {dice_.Below(static_cast<int>(Constraints().size()))};
  if (dice_.OneIn(3)) chosen.push_back(dice_.Below(static_cast<int>(Constraints().size())));
  for (int index = 0; const Constraint& constraint : Constraints()) {
    if (std::count(chosen.begin(), chosen.end(), index++) == 0) continue;
    if (constraint.binds_claim && !probe.unbound_claim.empty()) continue;
    (this->*constraint.add)(draft);
    probe.constraints.push_back(constraint.name);
  }
  // Else taints and cordons would decide too many cases, and hide what the other constraints say.
  const bool has_tolerations = std::count(probe.constraints.begin(), probe.constraints.end(), "tolerations") > 0;
  if (!has_tolerations && !dice_.OneIn(4)) draft.spec.emplace_back("tolerations: [{operator: Exists}]");
  draft.spec.push_back(fmt::format("affinity: {{{}}}", fmt::join(draft.affinity, ", ")));
  draft.spec.push_back(fmt::format("volumes: [{}]", fmt::join(draft.volumes, ", ")));
  probe.pod.spec = fmt::format("{}", fmt::join(draft.spec, ", "));
  return probe;
}

void Island::AddResources(Draft& draft) {
  TestPod& pod = draft.probe.pod;
  pod.requests["cpu"] = dice_.Pick({"500m", "1.5", "2750m"});
  if (dice_.OneIn(3)) pod.gpus = 1 + dice_.Below(6);
  if (dice_.OneIn(3)) pod.requests["memory"] = dice_.Pick({"6Gi", "14G", "15e9"});
  if (dice_.OneIn(5)) pod.requests["ephemeral-storage"] = "20Gi";
  if (dice_.OneIn(5)) pod.requests["hugepages-2Mi"] = "512Mi";
  const std::string init = "{name: init, image: job, resources: {requests: {cpu: 3}}}";
  const std::string sidecar = "{name: sidecar, image: job, restartPolicy: Always, resources: {requests: {cpu: 1}}}";
  draft.spec.push_back(dice_.Pick({"initContainers: []", "initContainers: [" + init + "," + sidecar + "]",
                                   "initContainers: [" + sidecar + "," + init + "]",
                                   "resources: {requests: {cpu: 4}, limits: {cpu: 4}}"}));
}

void Island::AddNodeSelector(Draft& draft) {
  draft.spec.push_back(fmt::format("nodeSelector: {{disk: {}}}", dice_.Pick({"ssd", "hdd"})));
}

void Island::AddNodeAffinity(Draft& draft) {
  std::vector<std::string> terms = {DrawNodeTerm()};
  if (dice_.OneIn(3)) terms.push_back(DrawNodeTerm());
  if (dice_.OneIn(4)) {
    const std::string node = NodeName(dice_.Below(kIslandNodes));
    terms.push_back(fmt::format("{{matchFields: [{{key: metadata.name, operator: {}, values: [{}]}}]}}",
                                dice_.Pick({"In", "NotIn"}), node));
  }
  draft.affinity.push_back(
      fmt::format("nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{}]}}}}",
                  fmt::join(terms, ", ")));
}

void Island::AddTolerations(Draft& draft) {
  draft.spec.push_back(
      fmt::format("tolerations: [{{{}}}]",
                  dice_.Pick({"operator: Exists", "key: pool, operator: Exists", "key: pool, value: a",
                              "key: pool, value: b, effect: NoSchedule", "operator: Exists, effect: NoExecute",
                              "key: node.kubernetes.io/unschedulable, operator: Exists"})));
}

void Island::AddHostPort(Draft& draft) { draft.probe.pod.container = DrawHostPort(); }

void Island::AddPodAffinity(Draft& draft) {
  std::string terms = DrawPodTerm();
  if (dice_.OneIn(3)) terms += ", " + DrawPodTerm();
  draft.affinity.push_back(RequiredPodTerms("podAffinity", terms));
}

void Island::AddPodAntiAffinity(Draft& draft) {
  draft.affinity.push_back(RequiredPodTerms("podAntiAffinity", DrawPodTerm()));
}

void Island::AddSpread(Draft& draft) {
  const std::vector<std::string> parts = {
      "whenUnsatisfiable: DoNotSchedule",
      "topologyKey: " + DrawTopologyKey(),
      "maxSkew: " + dice_.Pick({"1", "1", "2"}),
      DrawPodSelector(),
      "nodeAffinityPolicy: " + dice_.Pick({"Honor", "Ignore"}),
      "nodeTaintsPolicy: " + dice_.Pick({"Honor", "Ignore"}),
      dice_.Pick({"", "", "minDomains: 3", "matchLabelKeys: [rev]"}),
  };
  draft.spec.push_back(fmt::format("topologySpreadConstraints: [{{{}}}]", fmt::join(parts, ", ")));
  if (draft.affinity.empty() && dice_.OneIn(3)) AddNodeAffinity(draft);
}

void Island::AddBoundVolume(Draft& draft) {
  const std::string claim = draft.NewClaim();
  std::string labels;
  std::string spec;
  if (dice_.OneIn(2)) {
    labels = "topology.kubernetes.io/zone: " + dice_.Pick({"east", "west", "north__west"});
  } else {
    spec = fmt::format("nodeAffinity: {{required: {{nodeSelectorTerms: [{}]}}}}", DrawNodeTerm());
  }
  draft.probe.storage += BoundClaimManifests(claim, "ReadWriteOnce", labels, spec, "unlimited.example.com");
}

void Island::AddAttachedVolume(Draft& draft) {
  for (int left = 1 + dice_.Below(2); left > 0; --left) {
    draft.probe.storage += BoundClaimManifests(draft.NewClaim(), "ReadWriteOnce");
  }
}

void Island::AddSharedClaim(Draft& draft) {
  const std::string in_namespace = NamespacePart(draft.probe.pod.name);
  const auto claim = std::find_if(claims_in_use_.begin(), claims_in_use_.end(),
                                  [&](const std::string& key) { return NamespacePart(key) == in_namespace; });
  draft.volumes.push_back(ClaimVolume(claim != claims_in_use_.end() ? *claim : "missing"));
}

void Island::AddLocalVolume(Draft& draft) {
  const std::string claim = draft.probe.unbound_claim = draft.NewClaim();
  const std::string name = NamePart(claim);
  const std::string selector = dice_.OneIn(5) ? "selector: {matchLabels: {speed: fast}}" : "";
  draft.probe.storage +=
      ClassManifest(name, "kubernetes.io/no-provisioner", "volumeBindingMode: WaitForFirstConsumer") +
      ClaimManifest(claim, "ReadWriteOnce", "storageClassName: " + name + ", " + selector, false);
  for (int i = 0; i < 2; ++i) {
    const std::vector<std::string> parts = {
        "capacity: {storage: " + dice_.Pick({"5Gi", "10Gi", "1Ti"}) + "}",
        "accessModes: " +
            dice_.Pick({"[ReadWriteOnce]", "[ReadWriteOnce, ReadOnlyMany]", "[ReadWriteOnce]", "[ReadOnlyMany]"}),
        dice_.OneIn(8) ? "volumeMode: Block" : "volumeMode: Filesystem",
        fmt::format("nodeAffinity: {{required: {{nodeSelectorTerms: [{}]}}}}", DrawNodeTerm())};
    draft.probe.storage += fmt::format(R"(---
apiVersion: v1
kind: PersistentVolume
metadata: {{name: {0}-{1}, labels: {{speed: {2}}}}}
spec: {{storageClassName: {0}, local: {{path: /mnt/disk}}, {3}}}
status: {{phase: Available}}
)",
                                       name, i, dice_.Pick({"fast", "slow"}), fmt::join(parts, ", "));
  }
}

void Island::AddProvisionedVolume(Draft& draft) {
  const std::string claim = draft.probe.unbound_claim = draft.NewClaim();
  const std::string name = NamePart(claim);
  const bool reports_capacity = dice_.OneIn(3);
  const std::string driver = reports_capacity ? name + ".example.com" : std::string(kCsiDriver);
  const std::string late = "volumeBindingMode: WaitForFirstConsumer, ";
  draft.probe.storage += ClassManifest(
      name, driver,
      dice_.Pick({late, late, late + "allowedTopologies: [{matchLabelExpressions: [{key: disk, values: [ssd]}]}]",
                  "volumeBindingMode: Immediate"}));
  draft.probe.storage += ClaimManifest(claim, "ReadWriteOnce", "storageClassName: " + name, false);
  if (!reports_capacity) return;
  const std::string nodes = dice_.Pick({"{}", "{matchLabels: {disk: ssd}}"});
  draft.probe.storage += fmt::format(R"(---
{{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {{name: {0}}}, spec: {{storageCapacity: true}}}}
---
{{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {{name: {1}}}, storageClassName: {1},
  nodeTopology: {2}, capacity: {3}}}
)",
                                     driver, name, nodes, dice_.Pick({"5Gi", "10Gi", "1Ti"}));
}

}  // namespace muster
