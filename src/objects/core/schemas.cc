#include "objects/core/schemas.h"

// The names of the messages and the numbers of their fields are those of core/v1/generated.proto in k8s.io/api, and of
// pkg/apis/meta/v1/generated.proto in k8s.io/apimachinery. Kubernetes never gives a number a new meaning.

namespace muster {
namespace schemas {
namespace {

using enum ProtoType;

constexpr ProtoField kOwnerReference[] = {
    {1, "kind"}, {3, "name"}, {4, "uid"}, {5, "apiVersion"}, {6, "controller", kOptionalBool},
};
constexpr ProtoField kObjectMeta[] = {
    {1, "name"},
    {2, "generateName"},
    {3, "namespace"},
    {5, "uid"},
    {6, "resourceVersion"},
    {8, "creationTimestamp", kTime},
    {9, "deletionTimestamp", kTime},
    {11, "labels", kStringMap},
    {12, "annotations", kStringMap},
    {13, "ownerReferences", kMessages, kOwnerReference},
};

// Selectors and affinity.

// A LabelSelectorRequirement or a NodeSelectorRequirement.
constexpr ProtoField kRequirement[] = {{1, "key"}, {2, "operator"}, {3, "values", kStrings}};
constexpr ProtoField kLabelSelector[] = {
    {1, "matchLabels", kStringMap},
    {2, "matchExpressions", kMessages, kRequirement},
};
constexpr ProtoField kNodeSelectorTerm[] = {
    {1, "matchExpressions", kMessages, kRequirement},
    {2, "matchFields", kMessages, kRequirement},
};
constexpr ProtoField kNodeSelector[] = {{1, "nodeSelectorTerms", kMessages, kNodeSelectorTerm}};
constexpr ProtoField kPreferredSchedulingTerm[] = {
    {1, "weight", kInt},
    {2, "preference", kMessage, kNodeSelectorTerm},
};
constexpr ProtoField kNodeAffinity[] = {
    {1, "requiredDuringSchedulingIgnoredDuringExecution", kMessage, kNodeSelector},
    {2, "preferredDuringSchedulingIgnoredDuringExecution", kMessages, kPreferredSchedulingTerm},
};
constexpr ProtoField kPodAffinityTerm[] = {
    {1, "labelSelector", kMessage, kLabelSelector},
    {2, "namespaces", kStrings},
    {3, "topologyKey"},
    {4, "namespaceSelector", kMessage, kLabelSelector},
    {5, "matchLabelKeys", kStrings},
    {6, "mismatchLabelKeys", kStrings},
};
constexpr ProtoField kWeightedPodAffinityTerm[] = {
    {1, "weight", kInt},
    {2, "podAffinityTerm", kMessage, kPodAffinityTerm},
};
// A PodAntiAffinity too.
constexpr ProtoField kPodAffinity[] = {
    {1, "requiredDuringSchedulingIgnoredDuringExecution", kMessages, kPodAffinityTerm},
    {2, "preferredDuringSchedulingIgnoredDuringExecution", kMessages, kWeightedPodAffinityTerm},
};
constexpr ProtoField kAffinity[] = {
    {1, "nodeAffinity", kMessage, kNodeAffinity},
    {2, "podAffinity", kMessage, kPodAffinity},
    {3, "podAntiAffinity", kMessage, kPodAffinity},
};
constexpr ProtoField kTopologySpreadConstraint[] = {
    {1, "maxSkew", kInt},
    {2, "topologyKey"},
    {3, "whenUnsatisfiable"},
    {4, "labelSelector", kMessage, kLabelSelector},
    {5, "minDomains", kOptionalInt},
    {6, "nodeAffinityPolicy"},
    {7, "nodeTaintsPolicy"},
    {8, "matchLabelKeys", kStrings},
};
constexpr ProtoField kToleration[] = {{1, "key"}, {2, "operator"}, {3, "value"}, {4, "effect"}};

// Containers and volumes.

constexpr ProtoField kResourceRequirements[] = {{1, "limits", kQuantityMap}, {2, "requests", kQuantityMap}};
constexpr ProtoField kContainerPort[] = {
    {2, "hostPort", kInt},
    {3, "containerPort", kInt},
    {4, "protocol"},
    {5, "hostIP"},
};
constexpr ProtoField kObjectFieldSelector[] = {{2, "fieldPath"}};
constexpr ProtoField kEnvVarSource[] = {{1, "fieldRef", kMessage, kObjectFieldSelector}};
constexpr ProtoField kEnvVar[] = {{1, "name"}, {3, "valueFrom", kMessage, kEnvVarSource}};
constexpr ProtoField kVolumeMount[] = {{8, "bindMountOptions", kStrings}};  // From 1.37.
constexpr ProtoField kContainerRestartRule[] = {{1, "action"}};
constexpr ProtoField kContainer[] = {
    {1, "name"},
    {6, "ports", kMessages, kContainerPort},
    {7, "env", kMessages, kEnvVar},
    {8, "resources", kMessage, kResourceRequirements},
    {9, "volumeMounts", kMessages, kVolumeMount},
    {24, "restartPolicy"},
    {25, "restartPolicyRules", kMessages, kContainerRestartRule},
};
constexpr ProtoField kPersistentVolumeClaimVolumeSource[] = {{1, "claimName"}};
constexpr ProtoField kVolumeSource[] = {
    {3, "gcePersistentDisk", kMessage},
    {4, "awsElasticBlockStore", kMessage},
    {8, "iscsi", kMessage},
    {10, "persistentVolumeClaim", kMessage, kPersistentVolumeClaimVolumeSource},
    {11, "rbd", kMessage},
    {13, "cinder", kMessage},
    {20, "vsphereVolume", kMessage},
    {22, "azureDisk", kMessage},
    {29, "ephemeral", kMessage},
};
constexpr ProtoField kVolume[] = {{1, "name"}, {2, "volumeSource", kInline, kVolumeSource}};

// Pods.

constexpr ProtoField kPodResourceClaim[] = {{1, "name"}, {3, "resourceClaimName"}, {4, "resourceClaimTemplateName"}};
constexpr ProtoField kWorkloadReference[] = {{1, "name"}, {2, "podGroup"}, {3, "podGroupReplicaKey"}};
constexpr ProtoField kPodSchedulingGroup[] = {{1, "podGroupName"}};
constexpr ProtoField kPodSpec[] = {
    {1, "volumes", kMessages, kVolume},
    {2, "containers", kMessages, kContainer},
    {4, "terminationGracePeriodSeconds", kOptionalInt},
    {5, "activeDeadlineSeconds", kOptionalInt},
    {7, "nodeSelector", kStringMap},
    {10, "nodeName"},
    {11, "hostNetwork", kBool},
    {18, "affinity", kMessage, kAffinity},
    {19, "schedulerName"},
    {20, "initContainers", kMessages, kContainer},
    {22, "tolerations", kMessages, kToleration},
    {25, "priority", kOptionalInt},
    {31, "preemptionPolicy"},
    {32, "overhead", kQuantityMap},
    {33, "topologySpreadConstraints", kMessages, kTopologySpreadConstraint},
    {37, "hostUsers", kOptionalBool},
    {38, "schedulingGates", kMessages},
    {39, "resourceClaims", kMessages, kPodResourceClaim},
    {40, "resources", kMessage, kResourceRequirements},
    {42, "workloadRef", kMessage, kWorkloadReference},       // Only in Kubernetes 1.35.
    {43, "schedulingGroup", kMessage, kPodSchedulingGroup},  // From 1.36.
};
constexpr ProtoField kPodCondition[] = {
    {1, "type"}, {2, "status"}, {4, "lastTransitionTime", kTime}, {5, "reason"}, {6, "message"},
};
constexpr ProtoField kContainerStateTerminated[] = {{6, "finishedAt", kTime}};
constexpr ProtoField kContainerState[] = {{3, "terminated", kMessage, kContainerStateTerminated}};
constexpr ProtoField kContainerStatus[] = {
    {1, "name"},
    {2, "state", kMessage, kContainerState},
    {10, "allocatedResources", kQuantityMap},
    {11, "resources", kMessage, kResourceRequirements},
};
constexpr ProtoField kPodResourceClaimStatus[] = {{1, "name"}, {2, "resourceClaimName"}};
constexpr ProtoField kPodStatus[] = {
    {1, "phase"},
    {2, "conditions", kMessages, kPodCondition},
    {3, "message"},
    {4, "reason"},
    {7, "startTime", kTime},
    {8, "containerStatuses", kMessages, kContainerStatus},
    {10, "initContainerStatuses", kMessages, kContainerStatus},
    {11, "nominatedNodeName"},
    {15, "resourceClaimStatuses", kMessages, kPodResourceClaimStatus},
    {19, "allocatedResources", kQuantityMap},  // Both from 1.35.
    {20, "resources", kMessage, kResourceRequirements},
};
constexpr ProtoField kPod[] = {
    {1, "metadata", kMessage, kObjectMeta},
    {2, "spec", kMessage, kPodSpec},
    {3, "status", kMessage, kPodStatus},
};

// Nodes.

constexpr ProtoField kTaint[] = {{1, "key"}, {2, "value"}, {3, "effect"}};
constexpr ProtoField kNodeSpec[] = {{4, "unschedulable", kBool}, {5, "taints", kMessages, kTaint}};
constexpr ProtoField kNodeCondition[] = {{1, "type"}, {2, "status"}, {3, "lastHeartbeatTime", kTime}};
constexpr ProtoField kNodeStatus[] = {
    {1, "capacity", kQuantityMap},
    {2, "allocatable", kQuantityMap},
    {4, "conditions", kMessages, kNodeCondition},
    {14, "declaredFeatures", kStrings},  // From 1.35.
};
constexpr ProtoField kNode[] = {
    {1, "metadata", kMessage, kObjectMeta},
    {2, "spec", kMessage, kNodeSpec},
    {3, "status", kMessage, kNodeStatus},
};

}  // namespace
}  // namespace schemas

ProtoSchema PodSchema() { return schemas::kPod; }
ProtoSchema NodeSchema() { return schemas::kNode; }

}  // namespace muster
