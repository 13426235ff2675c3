#pragma once

#include <string>
#include <string_view>

namespace muster {

// `text` as the readers of namespace `ns` may see it: `gang ml/train` becomes `a gang of another namespace`, and so for
// pods, reservations, claims and the queues that ElasticQuotas are. With no `ns` it is left as it is.
std::string HideOtherNamespaces(std::string_view text, std::string_view ns);

}  // namespace muster
