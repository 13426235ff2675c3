#include "model/gpu.h"

#include <algorithm>
#include <cctype>

namespace muster {

std::string GpuModelWords(std::string_view model) {
  std::string words = " ";
  for (const unsigned char c : model) {
    const char next = std::isalnum(c) != 0 ? static_cast<char>(std::tolower(c)) : ' ';
    if (next != ' ' || words.back() != ' ') words += next;
  }
  if (words.back() != ' ') words += ' ';
  return words;
}

bool GpuSelector::Matches(std::string_view model_words, int64_t memory) const {
  const auto named = [&](const std::string& words) { return model_words.find(words) != std::string_view::npos; };
  return memory >= min_memory && (!max_memory || (memory > 0 && memory <= *max_memory)) &&
         (models.empty() || std::ranges::any_of(models, named));
}

GpuRouteSet ResourceClass::RoutesOfShare(GpuRoute preferred) const {
  for (const GpuRoute route : {preferred, GpuRoute::kDirect, GpuRoute::kDra}) {
    if (routes.Has(route)) return {route};
  }
  return routes;
}

}  // namespace muster
