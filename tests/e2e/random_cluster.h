#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "tests/support/manifests.h"

namespace muster {

// Draws that are the same for a seed with every standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  int Below(int limit) { return static_cast<int>(engine_() % static_cast<uint64_t>(limit)); }
  bool OneIn(int count) { return Below(count) == 0; }
  std::string Pick(std::initializer_list<std::string> choices) {
    return choices.begin()[Below(static_cast<int>(choices.size()))];
  }

 private:
  std::mt19937_64 engine_;
};

// A pod that can go to one node at most.
struct ProbePod {
  TestPod pod;
  std::string node;
  std::vector<std::string> constraints;  // The sorts that it has.
  std::string storage;                   // Manifests of the objects that it alone uses.
  std::string unbound_claim;             // If set, a scheduler that finds room binds this first, and then waits.
};

// A few random nodes with pods and volumes on them. Islands share a cluster, but no selector or topology key of one
// matches anything of another, so one probe on each can be tried at once.
class Island {
 public:
  Island(int number, Dice& dice);

  const std::string& manifests() const { return manifests_; }
  // It is pinned by a resource that one node has, since node affinity would change what topology spread counts.
  ProbePod DrawProbe(const std::string& name);

  // The namespaces that all islands use.
  static std::string Namespaces();
  static std::vector<std::string> ConstraintNames();

 private:
  struct Draft;
  struct Constraint;
  static const std::vector<Constraint>& Constraints();

  std::string NodeName(int index) const;
  void AddNode(int index);
  void AddBoundPod(int index);
  TestPod DrawPod(const std::string& name);
  std::string DrawTopologyKey();
  std::string DrawPodSelector();
  std::string DrawPodTerm();
  std::string DrawNodeTerm();
  std::string DrawHostPort();

  void AddResources(Draft& draft);
  void AddNodeSelector(Draft& draft);
  void AddNodeAffinity(Draft& draft);
  void AddTolerations(Draft& draft);
  void AddHostPort(Draft& draft);
  void AddPodAffinity(Draft& draft);
  void AddPodAntiAffinity(Draft& draft);
  void AddSpread(Draft& draft);
  void AddBoundVolume(Draft& draft);
  void AddAttachedVolume(Draft& draft);
  void AddSharedClaim(Draft& draft);
  void AddLocalVolume(Draft& draft);
  void AddProvisionedVolume(Draft& draft);

  std::string name_;
  Dice& dice_;
  std::string manifests_;
  std::vector<std::string> claims_in_use_;  // `namespace/name`.
};

}  // namespace muster
