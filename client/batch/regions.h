#pragma once

#include <set>

#include "client/inputs/input.h"
#include "mien/v1/analysis.pb.h"

namespace mien {

using Regions = google::protobuf::RepeatedPtrField<v1::Region>;

// From "NAME=x,y,width,height". Throws UsageError.
v1::Region ParseRegion(const std::string& text);

// Which regions each input has.
class RegionPlan {
 public:
  // `table` may be empty. An input that it does not name gets its rows without a source, or else
  // `usual`. Throws at a row whose source is neither one of `inputs` nor a file, as that is a slip.
  RegionPlan(Regions usual, const Path& table, const std::vector<Input>& inputs);

  const Regions& For(const Input& input) const;
  // Of all inputs.
  const std::set<std::string>& names() const { return names_; }

 private:
  Regions usual_;
  std::map<std::string, Regions> by_source_;
  std::set<std::string> names_;
};

}  // namespace mien
