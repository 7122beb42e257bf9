#include "filters/transform/dry_run.h"

#include <memory>
#include <span>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/url.h"
#include "filters/common/entries.h"
#include "filters/sdk/cuttle_sdk.h"
#include "filters/variables/escape.h"

namespace cuttle::filters::transform {
namespace {

constexpr int kMaxReroutes = 10;
constexpr size_t kMaxCompiled = 4096;

// Compiling a config costs far more than running it.
absl::StatusOr<std::shared_ptr<void>> Compile(const cuttle_filter& filter, std::string_view json) {
  thread_local absl::flat_hash_map<std::string, std::shared_ptr<void>> compiled;
  if (const auto found = compiled.find(json); found != compiled.end()) return found->second;
  std::string fault;
  void* self = nullptr;
  if (!filter.on_config(reinterpret_cast<cuttle_config*>(&fault), sdk::ToC(json), &self)) {
    return absl::InvalidArgumentError(fault);
  }
  if (compiled.size() == kMaxCompiled) compiled.clear();
  return compiled[json] = {self, filter.on_destroy};
}

}  // namespace

// The entries of cuttle_host that the filter calls.
struct DryRun::Host {
  static DryRun& Of(cuttle_exchange* x) { return *reinterpret_cast<DryRun*>(x); }

  static cuttle_str Get(cuttle_exchange* x, cuttle_property property) {
    const DryRun& run = Of(x);
    switch (property) {
      case CUTTLE_METHOD:
        return sdk::ToC(run.request_.method);
      case CUTTLE_PATH:
        return sdk::ToC(run.result_.path);
      case CUTTLE_CURRENT_QUERY:
        return sdk::ToC(run.result_.query);
      case CUTTLE_ORIGINAL_TARGET:
        return sdk::ToC(run.original_target_);
      case CUTTLE_AUTHORITY:
        return sdk::ToC(run.request_.authority);
      case CUTTLE_HOST:
        return sdk::ToC(run.host_);
      case CUTTLE_SCHEME:
        return sdk::ToC(run.request_.scheme);
      case CUTTLE_LOCAL_PORT:
        return sdk::ToC(run.request_.scheme == "https" ? "443" : "80");
      case CUTTLE_PROTOCOL:
        return sdk::ToC("HTTP/1.1");
      case CUTTLE_CLIENT_ADDRESS:
        return sdk::ToC(run.request_.client_address);
      default:
        return {};
    }
  }

  static cuttle_str Header(cuttle_exchange* x, cuttle_fields fields, cuttle_str wanted) {
    if (fields != CUTTLE_REQUEST_HEADERS) return {};
    for (const auto& [name, value] : Of(x).request_.headers) {
      if (absl::EqualsIgnoreCase(name, sdk::View(wanted))) return sdk::ToC(value);
    }
    if (sdk::View(wanted) == "x-forwarded-proto") return Get(x, CUTTLE_SCHEME);
    return sdk::View(wanted) == "x-forwarded-port" ? Get(x, CUTTLE_LOCAL_PORT) : cuttle_str{};
  }

  static cuttle_str Attribute(cuttle_exchange* x, cuttle_str name) {
    const auto found = Of(x).attributes_.find(sdk::View(name));
    return found == Of(x).attributes_.end() ? cuttle_str{} : sdk::ToC(found->second);
  }

  static void Reply(cuttle_exchange* x, int32_t status, const cuttle_header* headers, size_t count,
                    cuttle_str /*body*/) {
    Of(x).result_.status = status;
    for (const auto& [name, value] : std::span(headers, count)) {
      if (sdk::View(name) == "Location") Of(x).result_.location = sdk::View(value);
    }
  }

  static bool Rewrite(cuttle_exchange* x, cuttle_str path, cuttle_str query, uint32_t flags) {
    const variables::DecodedPath decoded = variables::DecodePath(sdk::View(path));
    if (decoded.ascends) return false;
    Result& result = Of(x).result_;
    result.path = variables::EscapePath(decoded.path);
    if (query.data != nullptr) result.query = sdk::View(query);
    result.reroute = flags != 0;
    return true;
  }

  static constexpr cuttle_host Table() {
    return {
        .size = sizeof(cuttle_host),
        .version = CUTTLE_ABI_VERSION,
        .log = [](int32_t, cuttle_str) {},
        .report = [](cuttle_config* config,
                     cuttle_str why) { *reinterpret_cast<std::string*>(config) = sdk::View(why); },
        .get = Get,
        .status = [](cuttle_exchange*) { return 0; },
        .header = Header,
        .content_length = [](cuttle_exchange*) { return int64_t{-1}; },
        .reply = Reply,
        .attribute = Attribute,
        .set_attribute =
            [](cuttle_exchange* x, cuttle_str name, cuttle_str value) {
              Of(x).attributes_[std::string(sdk::View(name))] = sdk::View(value);
            },
        .at_response = [](cuttle_exchange*) { return false; },
        .should_yield = [](cuttle_exchange*) { return false; },
        .cpu_budget = [](cuttle_exchange*, uint32_t) { return UINT64_MAX / 2; },
        .rewrite = Rewrite,
        .drop = [](cuttle_exchange* x) { Of(x).result_.status = 444; },
    };
  }
};

DryRun::DryRun(Request request)
    : request_(std::move(request)),
      original_target_(
          absl::StrCat(request_.path, request_.query.empty() ? "" : "?", request_.query)),
      host_(absl::AsciiStrToLower(HostOf(request_.authority).value_or(""))),
      result_{.path = request_.path, .query = request_.query} {}

absl::StatusOr<DryRun::Result> DryRun::Run(std::string_view config_json) {
  static constexpr cuttle_host kHost = Host::Table();
  const absl::Cleanup restore = [real = sdk::host] { sdk::host = real; };
  const cuttle_filter& filter = *Entry(&kHost);
  const absl::StatusOr<std::shared_ptr<void>> self = Compile(filter, config_json);
  if (!self.ok()) return self.status();

  result_.reroute = false;
  const cuttle_verdict verdict =
      filter.on_request_head(self->get(), reinterpret_cast<cuttle_exchange*>(this), /*end=*/true);
  const bool loops = result_.reroute && ++reroutes_ > kMaxReroutes;
  if (loops || (verdict != CUTTLE_CONTINUE && result_.status == 0)) return Result{.status = 500};
  return result_;
}

}  // namespace cuttle::filters::transform
