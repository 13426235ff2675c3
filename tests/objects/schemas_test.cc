// The live scheduler sees only the fields of a pod or node that its schema lists, so a reader that looked at any other
// would work in the simulator and silently find nothing on a cluster.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "tests/objects/reading.h"
#include "tests/objects/schema_walk.h"

namespace muster {
namespace {

// The path up to the first step that the schema lacks; empty if it has them all.
std::string FirstGap(ProtoSchema schema, const std::vector<std::string>& steps) {
  std::string path;
  for (size_t i = 0; i < steps.size(); ++i) {
    path += (path.empty() ? "" : ".") + steps[i];
    const std::vector<const ProtoField*> fields = JsonFieldsOf(schema);
    const auto field = std::ranges::find(fields, steps[i], &ProtoField::name);
    if (field == fields.end()) return path;
    if (!HoldsMessages(**field)) break;               // A map comes with all its keys.
    if ((*field)->type == ProtoType::kMessages) ++i;  // The item's index.
    schema = (*field)->fields;
  }
  return "";
}

std::set<std::string> FieldsReadButNotListed(const Kind& kind, const std::string& object) {
  // In a list, so that the object has a path, and documents in its annotations have none.
  JsonParser parser;
  const Json list = parser.Parse('[' + object + ']');
  std::set<std::string> gaps;
  const LookupTrace trace([&](const Json& mapping, std::string_view key) {
    std::vector<std::string> steps = list.PathTo(mapping);
    if (steps.empty()) return;
    steps.erase(steps.begin());
    steps.emplace_back(key);
    if (const std::string gap = FirstGap(kind.protobuf, steps); !gap.empty()) gaps.insert(gap);
  });
  kind.read(list.Items().front());
  return gaps;
}

std::vector<Document> DocumentsIn(const std::string& path) { return ParseDocuments(ReadTextFile(path), path); }

const Kind* KindOfDocument(const Document& document) {
  return FindKind(document.root()["apiVersion"].String(), document.root()["kind"].String());
}

TEST(Schemas, ListEveryFieldThatIsRead) {
  const auto check = [](const Kind& kind, const std::string& object) {
    EXPECT_THAT(FieldsReadButNotListed(kind, object), testing::IsEmpty())
        << "Add these fields of a " << kind.name << " to src/objects/core/schemas.cc and to " << kEveryField;
  };
  for (const char* file : {kEveryField, "tests/objects/workloads.yaml"}) {
    for (const Document& document : DocumentsIn(file)) {
      const Kind* kind = KindOfDocument(document);
      if (kind == nullptr) continue;
      if (!kind->protobuf.empty()) check(*kind, document.root().Dump());
      if (kind->expand == nullptr) continue;
      for (const ExpandedPod& pod : kind->expand(document.root())) check(*FindKind("Pod"), pod.json);
    }
  }
}

// Reads inside a message show only where the message is present.
TEST(Schemas, TheSamplesHaveEveryMessage) {
  for (const Kind& kind : AllKinds()) {
    if (kind.protobuf.empty()) continue;
    UnseenFields unseen(kind.protobuf);
    for (const Document& document : DocumentsIn(kEveryField)) {
      if (KindOfDocument(document) == &kind) unseen.See(document.root());
    }
    for (const auto& [field, path] : unseen.paths()) {
      EXPECT_FALSE(HoldsMessages(*field)) << "Give a " << kind.name << " in " << kEveryField << " the field " << path;
    }
  }
}

TEST(Schemas, AReadOfAnUnlistedFieldIsCaughtEvenWhereThePodLacksIt) {
  Kind curious = *FindKind("Pod");
  curious.read = [](const Json& pod) -> Object {
    pod["metadata"]["labels"]["any"].String();
    pod["spec"]["os"]["name"].String();
    pod["spec"]["containers"].Items().front()["image"].String();
    return Pod{};
  };
  EXPECT_THAT(FieldsReadButNotListed(curious, R"({"metadata": {"labels": {}}, "spec": {"containers": [{}]}})"),
              testing::ElementsAre("spec.containers.image", "spec.os"));
}

}  // namespace
}  // namespace muster
