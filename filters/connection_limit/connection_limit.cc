#include "filters/common/config_reader.h"
#include "filters/common/entries.h"

namespace cuttle::filters::connection_limit {
namespace {

class Unwritten : public Configured<Unwritten> {
 public:
  Unwritten(sdk::Config /*config*/, const ConfigReader& in) { in.Require("unwritten"); }
  sdk::Verdict OnRequestHead(sdk::Exchange /*x*/, bool /*end*/) const { return sdk::kFail; }
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Unwritten>(host); }

}  // namespace cuttle::filters::connection_limit
