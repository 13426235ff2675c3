#pragma once

// Readers for Kubernetes' selectors. They throw FieldError; for an unknown operator, UnsupportedField.

#include <optional>

#include "formats/json.h"
#include "model/labels.h"

namespace muster {

// A mapping of labels that must all be present, as in `nodeSelector`.
LabelSelector ReadMatchLabels(const Json& mapping);
// `matchLabels` and `matchExpressions`. Unset for a missing value.
std::optional<LabelSelector> ReadLabelSelector(const Json& selector);
NodeSelectorTerm ReadNodeSelectorTerm(const Json& term);
// `nodeSelectorTerms`. Unset for a missing value.
std::optional<NodeSelector> ReadNodeSelector(const Json& selector);

}  // namespace muster
