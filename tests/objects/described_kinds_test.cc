#include "objects/workloads/described_kinds.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "objects/config.h"
#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<DescribedKind> SimJobKind(std::string_view rest) {
  return ParseSettings(fmt::format("kinds:\n- {{apiVersion: example.com/v1, kind: SimJob, plural: simjobs, {}}}", rest),
                       "c.yaml")
      .kinds;
}

std::string SimJob(const std::string& spec) { return Yaml("example.com/v1", "SimJob", "spec: " + spec); }

TEST(DescribedKinds, GiveRolesAndPodsThatJoinThem) {
  const struct {
    const char* description;
    const char* spec;
    const char* roles;
    const char* pods;
  } cases[] = {
      {"roles: [{name: rank, replicas: spec.size, template: .spec.template}]", "{size: 2, template: $T}", "rank=2",
       "x-rank-0 x-rank-1"},
      {"nameLabel: job, roleLabel: role, roles: [{name: actor, replicas: spec.n, minReplicas: spec.least, template: "
       "spec.actor, late: true}, "
       "{name: learner, template: spec.learner, essential: true}, {name: judge, template: spec.judge}]",
       "{'n': 2, least: 1, actor: $T, learner: $T}", "actor=1+ learner=1", "x-learner-0* x-actor-0 x-actor-1"},
      {"roleLabel: role, roles: [{each: spec.tasks, nameFrom: id, replicas: count, template: pod}]",
       "{tasks: [{id: a, pod: $T}, {id: b, count: 2, pod: $T}]}", "a=1 b=2", "x-a-0 x-b-0 x-b-1"},
      {"roleLabel: role, roles: [{each: spec.tasks, template: pod}]", "{tasks: {Chief: {pod: $T}}}", "Chief=1",
       "x-chief-0"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.description);
    DescribeKinds(SimJobKind(c.description));
    const Group group = ReadAs<Group>(SimJob(c.spec));
    EXPECT_EQ(RoleSummary(group.roles), c.roles);
    std::vector<std::string> pods;
    for (const ExpandedPod& expanded : ExpandYaml(SimJob(c.spec))) {
      const Pod pod = ReadAs<Pod>(expanded.json);
      ASSERT_TRUE(pod.membership);
      EXPECT_EQ(pod.membership->group, group.ref);
      EXPECT_THAT(c.roles, HasSubstr(pod.membership->role + '='));
      pods.push_back(pod.ref.name + (pod.membership->essential ? "*" : ""));
    }
    EXPECT_EQ(fmt::to_string(fmt::join(pods, " ")), c.pods);
  }
}

TEST(DescribedKinds, AnObjectThatDoesNotFitItsDescriptionIsRefused) {
  DescribeKinds(SimJobKind("roles: [{name: rank, replicas: spec.size, template: spec.template}]"));
  EXPECT_THAT([] { ReadAs<Group>(SimJob("{pod: $T}")); },
              ThrowsMessage<InputError>(HasSubstr("has no pod template where")));
  EXPECT_THAT([] { ReadAs<Group>(SimJob("{size: -1, template: $T}")); },
              ThrowsMessage<InputError>(HasSubstr("spec.size")));
}

TEST(DescribedKinds, FaultsInADescriptionNameTheirCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"nameLabel: job", "\"roles\" is required"},
      {"roles: []", "at least one role"},
      {"roles: [{name: a}]", "\"template\" is required"},
      {"roles: [{name: a., template: t}]", "a name such as worker"},
      {"roles: [{template: t}]", "either the role's `name`, or `each`"},
      {"roles: [{name: a, template: 'spec.pods[0]'}]", "keys with dots between them"},
      {"roles: [{name: a, template: t, replica: r}]", "did you mean \"replicas\"?"},
      {"roles: [{name: a, template: t}, {name: b, template: u}]", "needs `roleLabel`"},
      {"roleLabel: r, roles: [{name: a, template: t}, {name: a, template: u}]", "used twice"}};
  for (const auto& c : cases) EXPECT_THAT([&] { SimJobKind(c.first); }, ThrowsMessage<InputError>(HasSubstr(c.second)));
  const char* const built_in =
      "kinds: [{apiVersion: batch/v1, kind: Job, plural: jobs, roles: [{name: a, template: t}]}]";
  EXPECT_THAT([&] { ParseSettings(built_in, "c.yaml"); },
              ThrowsMessage<InputError>(HasSubstr("knows this kind already")));
}

}  // namespace
}  // namespace muster
