#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "formats/protobuf.h"
#include "model/object.h"

namespace muster {

// A pod that a workload's controller would create.
struct ExpandedPod {
  std::string json;  // A complete v1 Pod, with the labels, annotations and owner that the controller gives it.
  // The controller creates it only once these pods of the same workload are bound, ready, or have succeeded.
  enum class Awaits : uint8_t { kBound, kReady, kSucceeded };
  std::vector<std::string> after;
  Awaits awaits = Awaits::kReady;
};

// One Kubernetes kind that Muster knows.
struct Kind {
  std::string_view group;                  // Empty for the core group.
  std::vector<std::string_view> versions;  // Preferred first.
  std::string_view name;
  std::string_view plural;
  bool namespaced = true;
  bool optional = true;  // A cluster may not serve it, or may start to later.
  bool watchable = true;

  // Null for a kind that the engine does not read, such as Deployment. Throws FieldError.
  Object (*read)(const Json& object) = nullptr;
  // What the engine is told of an object that could not be read; with no problem, a key for Engine::Remove.
  Object (*blank)(ObjectRef ref, std::string problem) = nullptr;
  // For a workload: the pods that its controller would create. Throws FieldError.
  std::vector<ExpandedPod> (*expand)(const Json& object) = nullptr;
  // Where `blank` would lose too much: adds to a blank object whatever can be read of a malformed one.
  void (*salvage)(const Json& object, Object& blank) = nullptr;
  // For a kind that is watched as protobuf: every field that `read` and `salvage` look at.
  ProtoSchema protobuf;

  // As in ObjectRef::kind.
  std::string QualifiedName() const;
};

std::span<const Kind> AllKinds();
// By ObjectRef::kind, or by a manifest's `apiVersion` and `kind`. Null if unknown. Any version of the group will do.
const Kind* FindKind(std::string_view qualified_name);
const Kind* FindKind(std::string_view api_version, std::string_view name);

// For a live cluster: never throws. A malformed object comes back with its `problem` set and as much else as could be
// read, so that a bound pod still counts against its node.
Object ReadLeniently(const Kind& kind, const Json& object);

}  // namespace muster
