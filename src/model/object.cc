#include "model/object.h"

namespace muster {

const ObjectRef& RefOf(const Object& object) {
  return std::visit([](const auto& value) -> const ObjectRef& { return value.ref; }, object);
}

}  // namespace muster
