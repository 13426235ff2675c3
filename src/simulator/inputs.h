#pragma once

#include <set>
#include <string>
#include <vector>

#include "formats/document.h"
#include "model/time.h"

namespace muster {

// The documents in files, in folders (every .yaml, .yml and .json below, by name) and, for `-`, on standard input.
// Throws InputError.
std::vector<Document> ReadDocuments(const std::vector<std::string>& paths);

// Manifests that have been checked, ready to be applied.
struct Inputs {
  struct Item {
    std::string json;
    bool create_pods = true;  // False for a workload whose pods are accounted for.
  };
  std::vector<Item> items;                // What others refer to comes first; else in the order given.
  std::set<std::string> scheduler_names;  // That unbound pods and PodGroups wait for.
  Time latest{};                          // The last time at which the input says that something happened.
  std::vector<std::string> notes;         // What was skipped, and why.
};

// Opens lists, and puts objects that name no namespace in `default_namespace`.
// Throws InputError for a malformed object or a duplicate.
Inputs GatherInputs(const std::vector<Document>& documents, const std::string& default_namespace);

}  // namespace muster
