#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "formats/document.h"
#include "model/time.h"
#include "objects/kinds.h"

namespace muster {

// The documents in files, in folders (every .yaml, .yml and .json below, by name) and, for `-`, on standard input.
// Throws InputError.
std::vector<Document> ReadDocuments(const std::vector<std::string>& paths);

// Manifests that have been checked, ready to be applied.
struct Inputs {
  struct Item {
    std::string json;
    bool create_pods = true;  // False for a workload whose pods are accounted for, and for a malformed object.
  };
  std::vector<Item> items;                // What others refer to comes first; else in the order given.
  std::set<std::string> scheduler_names;  // That unbound pods and PodGroups wait for.
  Time latest{};                          // The last time at which the input says that something happened.
  std::vector<std::string> notes;         // What was skipped or looks like a slip, and why.
  std::string why_no_pod;                 // Of the first pod or workload that gives the scheduler nothing to place.
};

enum class SuspendedWork : uint8_t { kStays, kResumes };

// Opens lists, and puts objects that name no namespace in `default_namespace`. `blueprints` are a cluster's.
// Throws InputError for a duplicate, and for a malformed object unless it has a resourceVersion: a cluster holds that
// one, so it is read as the scheduler would.
Inputs GatherInputs(const std::vector<Document>& documents, const std::string& default_namespace,
                    SuspendedWork suspended = SuspendedWork::kStays, Blueprints blueprints = {});

}  // namespace muster
