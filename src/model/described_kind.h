#pragma once

#include <string>
#include <vector>

namespace muster {

// A workload kind that the config file describes.
struct DescribedKind {
  using Path = std::vector<std::string>;  // Keys from one value down to another.

  struct Role {
    Path each;  // A list or mapping with an entry for each role. The other paths then start at the entry.
    std::string name;
    Path name_from;
    Path replicas;  // Without one, or where an object has none, there is one pod.
    Path min_replicas;
    Path pod_template;
    bool essential = false;
    bool late = false;

    bool operator==(const Role&) const = default;
  };

  std::string group;
  std::string version;
  std::string name;
  std::string plural;
  std::string name_label;  // On a pod, the name of its workload. Empty if the workload is the pod's controller.
  std::string role_label;
  std::string index_label;
  std::vector<Role> roles;
  bool suspendable = false;  // By `spec.suspend`, even where an object leaves that out.

  bool operator==(const DescribedKind&) const = default;
};

}  // namespace muster
