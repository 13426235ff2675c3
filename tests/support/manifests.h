#pragma once

#include <map>
#include <string>
#include <vector>

namespace muster {

// Each function returns one or more YAML documents; join them with `+`.

using StringMap = std::map<std::string, std::string>;

struct TestNode {
  std::string name;
  int gpus = 8;
  StringMap labels;       // The hostname label is added.
  StringMap allocatable;  // Over ample CPU, memory and pods.
  std::string spec;       // Entries of a YAML flow mapping: `unschedulable: true, taints: [...]`.
};
std::string NodeManifest(const TestNode& node);
// n1, n2 and so on.
std::string GpuNodes(int count, int gpus_each = 8);

struct TestPod {
  std::string name;  // `namespace/name`, or the name in `default`.
  int gpus = 0;
  std::string scheduler = "muster";
  std::string gang;  // Sets `muster.dev/gang` and `muster.dev/min-members`.
  int min_members = 0;
  StringMap labels;
  StringMap annotations;
  StringMap requests;  // Also its limits.
  // Further entries of these mappings, in YAML's flow style.
  std::string metadata;
  std::string spec;
  std::string container;
};
std::string PodManifest(const TestPod& pod);
// `count` pods like this one, named NAME-0, NAME-1 and so on.
std::string PodManifests(int count, TestPod pod);
std::vector<std::string> PodNames(int count, const std::string& name);

// CRDs that accept any fields for the kinds of other schedulers and operators. Like the real ones, some have a status
// subresource and some do not.
std::string PeerCrds();

}  // namespace muster
