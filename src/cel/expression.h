#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cel/library/library.h"
#include "cel/value.h"

namespace muster::cel {

// A node of the syntax tree.
struct Expression {
  enum class Kind : uint8_t {
    kLiteral,
    kVariable,
    kList,
    kMap,             // Operands: key, value, key, value...
    kSelect,          // `a.b` and `a[b]`. Operands: container, key.
    kOptionalSelect,  // `a.?b` and `a[?b]`.
    kCall,            // Operators too, named as they are spelled.
    kMethod,          // The first operand is the receiver.
    kAnd,             // Any number of operands.
    kOr,
    kConditional,
    // Resolve makes the rest out of calls.
    kHas,     // Operands as for kSelect.
    kOrElse,  // `a.or(b)` and `a.orValue(b)`, which evaluate `b` only if needed.
    kBind,    // Operands: value, body.
    kAll,     // Operands: range, body.
    kExists,
    kExistsOne,
    kFilter,
    kTransform,  // `map`. Operands: range, perhaps a filter, body.
    kOptionalMap,
    kOptionalFlatMap,
  };

  Kind kind = Kind::kLiteral;
  std::string name;  // Of a variable, a function, or a field that is selected with a dot.
  Value literal;
  std::vector<Expression> operands;
  int height = 1;

  // Set by Resolve.
  size_t slot = 0;  // A variable's place among those in scope, outermost first.
  std::span<const Overload> overloads;
};

}  // namespace muster::cel
