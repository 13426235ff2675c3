#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <cstddef>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace muster {

// The caller's mistake, which is answered with status 400.
struct BadQuery : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// The parameters of a request.
class Query {
 public:
  explicit Query(const std::map<std::string, std::string>& values) : values_(values) {}

  // Empty if it is absent.
  std::string Text(const std::string& name) const;
  // Throws BadQuery unless it is absent, or from 1 to `most`.
  size_t Count(const std::string& name, size_t fallback, size_t most) const;

  // Those of `rows` that `page` and `limit` ask for, under `key`, with `matches`, `page` and `pages`. A page past the
  // end gives the last, as the list may have shrunk since the link was made.
  template <typename Row, typename AsJson>
  void PutPage(boost::json::object& json, std::string_view key, const std::vector<const Row*>& rows,
               AsJson as_json) const {
    const size_t limit = Count("limit", 100, 1000);
    const size_t pages = std::max<size_t>((rows.size() + limit - 1) / limit, 1);
    const size_t page = std::min(Count("page", 1, 1'000'000), pages);
    json["matches"] = rows.size();
    json["page"] = page;
    json["pages"] = pages;
    boost::json::array& items = json[key].emplace_array();
    for (size_t i = (page - 1) * limit; i < std::min(page * limit, rows.size()); ++i)
      items.emplace_back(as_json(*rows[i]));
  }

 private:
  const std::map<std::string, std::string>& values_;
};

}  // namespace muster
