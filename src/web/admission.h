#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "objects/gpus/admission.h"
#include "objects/users/stamp.h"
#include "server/server.h"

namespace muster {

// Answers the API server's AdmissionReviews of new pods. Any thread may call it.
class AdmissionReviewer {
 public:
  // Sees to it that the ResourceClaimTemplate exists, and may block. Returns why it could not; empty on success.
  using CreateTemplate = std::function<std::string(const std::string& ns, const std::string& manifest)>;

  // Whether the cluster has this RuntimeClass. It may block, and throws std::runtime_error if it cannot tell.
  using HasRuntimeClass = std::function<bool(const std::string& name)>;

  AdmissionReviewer(const Settings& settings, CreateTemplate create_template, HasRuntimeClass has_runtime_class)
      : create_template_(std::move(create_template)),
        has_runtime_class_(std::move(has_runtime_class)),
        current_(settings) {}

  void Configure(const Settings& settings);
  void Observe(const Object& object, bool present);
  // Between these two calls the whole cluster is observed afresh, and answers rest on what was known before.
  void StartOver(const Settings& settings);
  void CaughtUp();

  // 400 for a body that is no AdmissionReview.
  ServerResponse Review(const std::string& body);

 private:
  std::optional<AdmittedPod> Admit(const Json& request);

  const CreateTemplate create_template_;
  const HasRuntimeClass has_runtime_class_;
  std::mutex mutex_;
  GpuAdmission current_;
  std::optional<GpuAdmission> next_;
};

// Answers an AdmissionReview as StampUser decides. 400 for a body that is none.
ServerResponse ReviewUser(const std::string& body, bool by_controller, const StampRules& rules);

}  // namespace muster
