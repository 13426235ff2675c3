#include "web/admission.h"

#include <boost/beast/core/detail/base64.hpp>
#include <boost/json.hpp>
#include <stdexcept>

#include "objects/fields.h"

namespace muster {
namespace {

std::string PatchInBase64(const std::string& patch) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(patch.size()), '\0');
  base64::encode(text.data(), patch.data(), patch.size());
  return text;
}

bool CreatesPod(const Json& request) {
  return request["operation"].String() == "CREATE" && request["kind"]["kind"].String() == "Pod" &&
         request["subResource"].String().empty();
}

void AddPatch(const std::string& patch, boost::json::object& response) {
  response["patchType"] = "JSONPatch";
  response["patch"] = PatchInBase64(patch);
}

std::string WithRuntimeClass(const std::string& patch, const std::string& name) {
  const boost::json::object operation{{"op", "add"}, {"path", "/spec/runtimeClassName"}, {"value", name}};
  return patch.substr(0, patch.rfind(']')) + ',' + boost::json::serialize(operation) + ']';
}

// `judge` adds to the response, and throws to refuse.
ServerResponse AnswerReview(const std::string& body,
                            const std::function<void(const Json& request, boost::json::object& response)>& judge) {
  JsonParser parser;
  Json request;
  boost::json::object response{{"allowed", true}};
  try {
    request = Required(parser.Parse(body), "request");
    response["uid"] = Required(request, "uid").String();
  } catch (const std::runtime_error& error) {
    return {.status = 400, .body = std::string("expected an AdmissionReview: ") + error.what()};
  }
  const auto refuse = [&response](int code, const std::string& message) {
    response["allowed"] = false;
    response["status"] = {{"code", code}, {"message", message}};
  };
  try {
    judge(request, response);
  } catch (const FieldError& error) {
    refuse(400, error.Describe(request["object"]));
  } catch (const std::exception& error) {
    refuse(500, error.what());
  }
  const boost::json::object review{
      {"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", std::move(response)}};
  return {.content_type = "application/json", .body = boost::json::serialize(review)};
}

}  // namespace

void AdmissionReviewer::Configure(const Settings& settings) {
  const std::lock_guard lock(mutex_);
  current_.Configure(settings);
  if (next_) next_->Configure(settings);
}

void AdmissionReviewer::Observe(const Object& object, bool present) {
  if (!GpuAdmission::Reads(object)) return;
  const std::lock_guard lock(mutex_);
  GpuAdmission& admission = next_ ? *next_ : current_;
  present ? admission.Set(object) : admission.Remove(object);
}

void AdmissionReviewer::StartOver(const Settings& settings) {
  const std::lock_guard lock(mutex_);
  next_.emplace(settings);
}

void AdmissionReviewer::CaughtUp() {
  const std::lock_guard lock(mutex_);
  if (next_) current_ = std::move(*next_);
  next_.reset();
}

std::optional<AdmittedPod> AdmissionReviewer::Admit(const Json& request) {
  if (!CreatesPod(request)) return std::nullopt;
  const std::string ns(request["namespace"].String("default"));
  std::unique_lock lock(mutex_);
  std::optional<AdmittedPod> admitted = current_.Admit(request["object"], ns);
  lock.unlock();
  // The API server refuses a pod that names a RuntimeClass which does not exist.
  if (admitted && !admitted->runtime_class.empty() && has_runtime_class_(admitted->runtime_class))
    admitted->patch = WithRuntimeClass(admitted->patch, admitted->runtime_class);
  if (!admitted || admitted->claim_template.empty() || request["dryRun"].Bool()) return admitted;
  if (const std::string failure = create_template_(ns, admitted->claim_template); !failure.empty()) {
    throw std::runtime_error("cannot create a ResourceClaimTemplate for the pod's GPUs: " + failure);
  }
  return admitted;
}

ServerResponse AdmissionReviewer::Review(const std::string& body) {
  return AnswerReview(body, [this](const Json& request, boost::json::object& response) {
    if (const std::optional<AdmittedPod> admitted = Admit(request)) AddPatch(admitted->patch, response);
  });
}

ServerResponse ReviewUser(const std::string& body, bool by_controller, const StampRules& rules) {
  return AnswerReview(body, [&](const Json& request, boost::json::object& response) {
    const Stamping stamping = StampUser(request, by_controller, rules);
    if (!stamping.patch.empty()) AddPatch(stamping.patch, response);
    if (!stamping.warnings.empty()) response["warnings"] = boost::json::value_from(stamping.warnings);
  });
}

}  // namespace muster
