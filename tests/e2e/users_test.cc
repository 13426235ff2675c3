// Who submitted what: the webhook's stamp, under the real API server and Kubernetes' own controllers.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "formats/document.h"
#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Not;

class Users : public ClusterTest {
 protected:
  static constexpr char kPods[] = "/api/v1/namespaces/default/pods";
  static constexpr char kJobs[] = "/apis/batch/v1/namespaces/default/jobs";
  static constexpr char kDeployments[] = "/apis/apps/v1/namespaces/default/deployments";
  static constexpr char kAsBob[] = "annotations: {muster.dev/user: bob}";
  static constexpr char kChangeToBob[] = R"({"metadata": {"annotations": {"muster.dev/user": "bob"}}})";
  static constexpr char kRemove[] = R"({"metadata": {"annotations": {"muster.dev/user": null}}})";

  // Everyone may do anything in `default`. The account `operator` may everywhere.
  void Start() {
    Apply(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: everyone},
 roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: "system:authenticated"}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: operator},
 roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, namespace: ops, name: operator}]})");
    scheduler_ = &StartMuster({.flags = {"--webhook-trusted-user=pipeline", "--webhook-trusted-group=portals"},
                               .config = "kinds: [{apiVersion: example.com/v1, kind: SimJob, plural: simjobs, "
                                         "roles: [{name: r, template: spec.template}]}]",
                               .webhook_port = FreePort()});
    Eventually("the webhook answers", [&] { return WebhookAnswers(); });
  }

  // The administrator's kubeconfig, impersonating.
  std::string KubeconfigAs(const std::string& user, const std::string& group = "staff") {
    std::string text = ReadTextFile(control_plane().kubeconfig());
    text.insert(text.find("token:"), fmt::format("as: '{}', as-groups: [{}], ", user, group));
    return control_plane().dir().Write("as-" + user, text);
  }
  AdminApi As(const std::string& user, const std::string& group = "staff") {
    return AdminApi(KubeconfigAs(user, group));
  }
  AdminApi AsOperator() { return As("system:serviceaccount:ops:operator"); }
  AdminApi AsPod(const std::string& pod, const std::string& account) {
    const ApiObject token(api().MustCall(
        "POST", fmt::format("/api/v1/namespaces/default/serviceaccounts/{}/token", account),
        fmt::format(R"({{"spec": {{"boundObjectRef": {{"apiVersion": "v1", "kind": "Pod", "name": "{}"}}}}}})", pod)));
    return AdminApi(control_plane().KubeconfigWithToken(std::string(token["status"]["token"].String())));
  }

  static std::string AsJson(const std::string& yaml) { return ParseDocuments(yaml, "test").at(0).root().Dump(); }
  static std::string NewPod(std::string_view name, std::string_view metadata = {},
                            std::string_view scheduler = "muster") {
    return AsJson(
        fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}, {}}}, "
                    "spec: {{schedulerName: {}, containers: [{{name: c, image: i}}]}}}}",
                    name, metadata, scheduler));
  }
  static std::string NewJob(std::string_view name, std::string_view metadata = {}, std::string_view of_pods = {}) {
    return AsJson(
        fmt::format("{{apiVersion: batch/v1, kind: Job, metadata: {{name: {0}, {1}}}, spec: {{template: {{"
                    "metadata: {{labels: {{app: {0}}}, {2}}}, spec: {{schedulerName: muster, restartPolicy: Never, "
                    "containers: [{{name: c, image: i}}]}}}}}}}}",
                    name, metadata, of_pods));
  }
  static std::string NewDeployment(std::string_view name, std::string_view scheduler = "muster",
                                   std::string_view metadata = {}) {
    return AsJson(
        fmt::format("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {0}, {2}}}, spec: {{"
                    "selector: {{matchLabels: {{app: {0}}}}}, template: {{metadata: {{labels: {{app: {0}}}}}, "
                    "spec: {{schedulerName: {1}, containers: [{{name: c, image: i}}]}}}}}}}}",
                    name, scheduler, metadata));
  }
  static std::string OwnedBy(const std::string& stored) {
    const ApiObject owner(stored);
    return fmt::format("ownerReferences: [{{apiVersion: {}, kind: {}, name: {}, uid: '{}', controller: true}}]",
                       owner["apiVersion"].String(), owner["kind"].String(), owner.name(), owner.uid());
  }

  static std::string UserIn(const ApiObject& object) {
    return std::string(object["metadata"]["annotations"]["muster.dev/user"].String("nobody"));
  }
  static std::string UserIn(const std::string& stored) { return UserIn(ApiObject(stored)); }
  // Waits until the app has this many pods.
  std::vector<std::string> UsersOfPods(const std::string& app, size_t count = 1) {
    std::vector<std::string> users;
    Eventually(app + " has its pods", [&] {
      users.clear();
      for (const ApiObject& pod : api().List("pods", "labelSelector=app%3D" + app)) users.push_back(UserIn(pod));
      return users.size() == count;
    });
    return users;
  }
  void StartControllers() {
    Adopt(control_plane().StartControllerManager("job-controller,deployment-controller,replicaset-controller"));
  }

  Process* scheduler_ = nullptr;
};

TEST_F(Users, PodsInheritTheUserThroughKubernetesControllers) {
  api().MustCall("POST", kJobs, NewJob("old", "", kAsBob));
  api().MustCall("POST", kJobs, NewJob("old-named", kAsBob));
  Start();
  StartControllers();
  AdminApi alice = As("alice");
  alice.MustCall("POST", kJobs, NewJob("job", kAsBob, kAsBob));
  alice.MustCall("POST", kDeployments, NewDeployment("web"));
  EXPECT_EQ(UserIn(alice.MustCall("POST", kDeployments, NewDeployment("moved", "other"))), "nobody");
  for (const auto& [app, user] :
       StringMap{{"job", "alice"}, {"web", "alice"}, {"moved", "nobody"}, {"old", "nobody"}, {"old-named", "bob"}})
    EXPECT_THAT(UsersOfPods(app), testing::ElementsAre(user)) << app;

  // Neither the stamp nor a replacement that lacks it starts a rollout.
  const ApiObject replaced(As("bob").MustCall("PUT", std::string(kDeployments) + "/web", NewDeployment("web")));
  EXPECT_EQ(UserIn(replaced), "alice");
  EXPECT_FALSE(replaced["spec"]["template"]["metadata"]["annotations"]);
  As("carol").MustCall("PUT", std::string(kDeployments) + "/moved", NewDeployment("moved"));
  EXPECT_THAT(UsersOfPods("moved", 2), testing::UnorderedElementsAre("nobody", "carol"));
  EXPECT_EQ(api().List("replicasets.apps", "labelSelector=app%3Dweb").size(), 1);
}

TEST_F(Users, OperatorsAndDriversPassTheUserOn) {
  Start();
  AdminApi alice = As("alice");
  AdminApi controller = AsOperator();
  const auto create = [](AdminApi& caller, const std::string& api, const std::string& kind, const std::string& plural,
                         const std::string& metadata = {}) {
    return caller.MustCall(
        "POST", fmt::format("/apis/{}/namespaces/default/{}", api, plural),
        AsJson(fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: x, {}}}}}", api, kind, metadata)));
  };
  const std::string top = create(alice, "example.com/v1", "SimJob", "simjobs");
  const std::string set = create(controller, "jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets", OwnedBy(top));
  const std::string job = controller.MustCall("POST", kJobs, NewJob("job", OwnedBy(set) + ", " + kAsBob));
  EXPECT_EQ(UserIn(controller.MustCall("POST", kPods, NewPod("worker", OwnedBy(job)))), "alice");
  EXPECT_EQ(UserIn(create(alice, "scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", kAsBob)), "alice");
  EXPECT_EQ(
      UserIn(alice.MustCall(
          "POST", "/apis/batch/v1/namespaces/default/cronjobs",
          fmt::format(
              R"({{"metadata": {{"name": "x"}}, "spec": {{"schedule": "@daily", "jobTemplate": {{"spec": {}}}}}}})",
              ApiObject(NewJob("x"))["spec"].Dump()))),
      "alice");

  create(alice, "sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkapplications");
  Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: spark}}");
  const std::string driver = controller.MustCall("POST", kPods, AsJson(R"(
{metadata: {name: driver, labels: {spark-role: driver, sparkoperator.k8s.io/app-name: x}},
 spec: {schedulerName: muster, serviceAccountName: spark, containers: [{name: c, image: i}]}})"));
  AdminApi in_driver = AsPod("driver", "spark");
  EXPECT_EQ(UserIn(in_driver.MustCall("POST", kPods, NewPod("executor", OwnedBy(driver)))), "alice");
  EXPECT_EQ(UserIn(in_driver.MustCall("POST", kPods, NewPod("stray", OwnedBy(job)))),
            "system:serviceaccount:default:spark");
}

TEST_F(Users, AnotherSchedulersPodLendsNoUser) {
  Start();
  Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}" +
        PodManifest({.name = "theirs", .scheduler = "other", .spec = "serviceAccountName: default"}));
  const std::string theirs = As("alice").MustCall("PATCH", std::string(kPods) + "/theirs", kChangeToBob);
  AdminApi in_pod = AsPod("theirs", "default");
  const std::string metadata = OwnedBy(theirs) + ", " + kAsBob;
  constexpr char kAccount[] = "system:serviceaccount:default:default";
  EXPECT_EQ(UserIn(in_pod.MustCall("POST", kPods, NewPod("ours", metadata))), kAccount);
  EXPECT_EQ(UserIn(in_pod.MustCall("POST", kDeployments, NewDeployment("later", "other", metadata))), kAccount);
}

TEST_F(Users, OnlyTrustedSubmittersNameTheUser) {
  Start();
  EXPECT_EQ(UserIn(As("pipeline").MustCall("POST", kJobs, NewJob("a", kAsBob))), "bob");
  EXPECT_EQ(UserIn(As("web", "portals").MustCall("POST", kPods, NewPod("b", kAsBob))), "bob");
  EXPECT_EQ(UserIn(As("pipeline").MustCall("POST", kPods, NewPod("c"))), "pipeline");
  EXPECT_EQ(UserIn(As("pipeline").MustCall("PATCH", std::string(kPods) + "/c", kChangeToBob)), "pipeline");
  EXPECT_THAT(As("pipeline").Call("POST", kPods, NewPod("d", "annotations: {muster.dev/user: ''}")).body,
              HasSubstr("a user's name"));
  EXPECT_EQ(UserIn(AsOperator().MustCall("POST", kPods, NewPod("e", kAsBob))), "system:serviceaccount:ops:operator");
}

TEST_F(Users, NobodyForgesChangesOrRemovesTheUser) {
  Apply(PodManifest({.name = "old"}));
  Start();
  AdminApi alice = As("alice");
  const std::string bobs = As("bob").MustCall("POST", kJobs, NewJob("bobs"));
  const std::string pods = kPods;
  EXPECT_EQ(UserIn(alice.MustCall("POST", kPods, NewPod("p", kAsBob))), "alice");
  EXPECT_EQ(UserIn(alice.MustCall("POST", kPods, NewPod("owned", OwnedBy(bobs)))), "alice");
  EXPECT_EQ(UserIn(alice.MustCall("POST", kJobs, NewJob("job", OwnedBy(bobs)))), "alice");
  for (const std::string& path :
       {pods + "/p", pods + "/p/status", std::string(kJobs) + "/job", std::string(kJobs) + "/job/status"}) {
    for (const char* patch : {kChangeToBob, kRemove, R"({"metadata": {"annotations": null}})"})
      EXPECT_EQ(UserIn(alice.MustCall("PATCH", path, patch)), "alice") << path << patch;
    EXPECT_THAT(alice.Call("PATCH", path, R"({"metadata": {"labels": {"muster.dev/user": "bob"}}})").body,
                HasSubstr("as a label"))
        << path;
  }
  EXPECT_EQ(UserIn(alice.MustCall("PATCH", pods + "/old", kChangeToBob)), "nobody");
  EXPECT_THAT(alice.Call("POST", kPods, NewPod("q", "labels: {muster.dev/user: bob}")).body, HasSubstr("as a label"));
  for (const auto& [pod, path] :
       StringMap{{"p", pods + "/p/binding"}, {"owned", "/api/v1/namespaces/default/bindings"}}) {
    alice.MustCall("POST", path,
                   AsJson(fmt::format("{{metadata: {{name: {}, {}}}, target: {{name: n1}}}}", pod, kAsBob)));
    EXPECT_EQ(UserIn(api().Get("pods", pod)), "alice");
  }
}

TEST_F(Users, AnOutageStopsForgeriesAndNothingElse) {
  Start();
  AdminApi alice = As("alice");
  alice.MustCall("POST", kPods, NewPod("p"));
  alice.MustCall("POST", kDeployments, NewDeployment("web"));
  const std::string bobs = As("bob").MustCall("POST", kJobs, NewJob("bobs"));
  EXPECT_EQ(scheduler_->Stop(), 0);

  const auto expect_refused = [](const AdminApi::Reply& reply) {
    EXPECT_THAT(reply.body, HasSubstr("-guard.muster.dev"));
  };
  const std::string pod = std::string(kPods) + "/p";
  expect_refused(alice.Call("POST", kPods, NewPod("q", kAsBob)));
  expect_refused(alice.Call("POST", kPods, NewPod("q", "labels: {muster.dev/user: bob}")));
  expect_refused(alice.Call("POST", kJobs, NewJob("q", kAsBob)));
  expect_refused(alice.Call("POST", pod + "/binding",
                            AsJson(fmt::format("{{metadata: {{name: p, {}}}, target: {{name: n1}}}}", kAsBob))));
  for (const std::string& path : {pod, pod + "/status", std::string(kDeployments) + "/web"}) {
    for (const char* patch : {kChangeToBob, kRemove}) expect_refused(alice.Call("PATCH", path, patch));
  }
  // As a controller would, from a template that names a user.
  expect_refused(AsOperator().Call("POST", kPods, NewPod("q", OwnedBy(bobs) + ", " + kAsBob)));

  EXPECT_EQ(UserIn(alice.MustCall("POST", kPods, NewPod("owned", OwnedBy(bobs)))), "nobody");
  alice.MustCall("PATCH", pod, R"({"metadata": {"annotations": {"note": "fine"}}})");
  alice.MustCall("POST", kDeployments, NewDeployment("theirs", "default-scheduler"));
  StartControllers();
  for (const char* app : {"web", "theirs"}) EXPECT_THAT(UsersOfPods(app), testing::ElementsAre("nobody"));
}

TEST_F(Users, AMisspeltKeyGetsAWarning) {
  if (!FindProgram("kubectl")) GTEST_SKIP() << "needs kubectl";
  Start();
  const std::string kubeconfig = "--kubeconfig=" + KubeconfigAs("alice");
  const TempDir dir;
  const auto output_of = [&](std::vector<std::string> words) {
    words.push_back(kubeconfig);
    return RunCommand(words, {"HOME=" + dir.path().string()}).output;
  };
  const std::string kubectl = *FindProgram("kubectl");
  const std::string job = dir.Write(
      "job.json", NewJob("job", "labels: {muster.dev/queue: default}", "annotations: {muster.dev/max-runtme: 1h}"));
  constexpr char kAdvice[] = "annotation muster.dev/max-runtme; did you mean muster.dev/max-runtime?";
  EXPECT_THAT(output_of({BuiltProgram("muster"), "try", "-f", job}), HasSubstr(kAdvice));
  EXPECT_THAT(RunCommand({BuiltProgram("muster"), "simulate", "examples/cluster.yaml", job}).output,
              HasSubstr(kAdvice));
  EXPECT_THAT(output_of({kubectl, "create", "--validate=false", "-f", job}),
              testing::AllOf(HasSubstr(kAdvice), HasSubstr("created"), Not(HasSubstr("muster.dev/queue"))));
  Apply(PodManifest({.name = "p"}));
  EXPECT_THAT(output_of({kubectl, "label", "pod", "p", "muster.dev/qeue=a"}),
              HasSubstr("did you mean muster.dev/queue?"));
}

}  // namespace
}  // namespace muster
