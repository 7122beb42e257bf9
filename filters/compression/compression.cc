// Compresses responses piece by piece, with the coding that the client likes best.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"
#include "filters/common/representation.h"
#include "filters/compression/encoder.h"
#include "filters/compression/etag.h"
#include "filters/compression/negotiate.h"

namespace cuttle::filters::compression {
namespace {

bool Lists(sdk::Fields fields, std::string_view name, std::string_view wanted) {
  for (const std::string_view item : absl::StrSplit(fields.Get(name).value_or(""), ',')) {
    if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(item), wanted)) return true;
  }
  return false;
}

bool Fits(std::string_view pattern, std::string_view type) {
  if (pattern.starts_with('*')) return absl::EndsWithIgnoreCase(type, pattern.substr(1));
  if (!pattern.ends_with('*')) return absl::EqualsIgnoreCase(type, pattern);
  return absl::StartsWithIgnoreCase(type, pattern.substr(0, pattern.size() - 1));
}

bool IsTypePattern(std::string_view pattern) {
  const auto is_name = [](std::string_view text) {
    return IsHeaderName(text) && !absl::StrContains(text, '*');
  };
  if (pattern == "*") return true;
  if (pattern.starts_with("*+")) return is_name(pattern.substr(2));
  const size_t slash = pattern.find('/');
  if (slash == std::string_view::npos) return false;
  const std::string_view subtype = pattern.substr(slash + 1);
  return is_name(pattern.substr(0, slash)) && (subtype == "*" || is_name(subtype));
}

std::vector<std::string> ReadTypes(const ConfigReader& in) {
  std::vector<std::string> types =
      in.Strings("types", {"text/*", "*+json", "*+xml", "application/json", "application/x-ndjson",
                           "application/javascript", "application/x-javascript", "application/xml",
                           "application/yaml", "application/wasm"});
  for (size_t i = 0; i < types.size(); ++i) {
    if (IsTypePattern(types[i])) continue;
    in.Fail(absl::StrCat("types[", i, "]"), "must be like text/html, text/* or *+json");
  }
  return types;
}

std::vector<Coding> ReadCodings(const ConfigReader& in) {
  std::vector<Coding> codings;
  for (const std::string& name : in.Strings("algorithms", {"br", "zstd", "gzip"})) {
    const auto* const found = std::ranges::find(kCodingNames, name);
    if (found == kCodingNames.end()) {
      in.Fail(absl::StrCat("algorithms[", codings.size(), "]"), "must be one of br, zstd, gzip");
      break;
    }
    codings.push_back(static_cast<Coding>(found - kCodingNames.begin()));
  }
  return codings;
}

void AddVary(sdk::Fields response) {
  if (Lists(response, "vary", "accept-encoding") || Lists(response, "vary", "*")) return;
  response.Add("vary", "Accept-Encoding");
}

std::optional<std::string> CompressedEtagOf(sdk::Fields response) {
  const std::optional<std::string_view> etag = response.Get("etag");
  return etag ? CompressedEtag(*etag) : std::nullopt;
}

// A cache finds what a 304 refreshes by its ETag, so that must be the one that the client has.
void MatchCachedResponse(sdk::Fields response, std::string_view cached_etags) {
  const std::optional<std::string> etag = CompressedEtagOf(response);
  if (!etag || !absl::StrContains(cached_etags, *etag)) return;
  response.Set("etag", *etag);
  AddVary(response);
}

class Compression : public Configured<Compression> {
 public:
  struct State {
    bool negotiated = false;
    std::optional<Coding> coding;
    std::unique_ptr<Encoder> encoder;
    // How much of the piece in hand has been encoded, and into what.
    size_t taken = 0;
    std::string encoded;
    // The client's If-None-Match, if it named a compressed response.
    std::string cached_etags;
  };

  Compression(sdk::Config /*config*/, const ConfigReader& in) {
    codings_ = ReadCodings(in);
    level_ = in.Int("level", 6, 1, 9);
    min_bytes_ = in.Int("minBytes", 1024, 0, INT64_MAX);
    types_ = ReadTypes(in);
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    // Now, because the route may yet edit Accept-Encoding for the backend.
    State& state = Negotiated(x);
    // "If" is WebDAV's. If-Range stays, as a range of the backend's bytes does not continue ours.
    for (const std::string_view name : {"if-match", "if-none-match", "if"}) {
      const std::string_view condition = x.request().Get(name).value_or("");
      const std::optional<std::string> restored = WithBackendEtags(condition);
      if (!restored) continue;
      if (name == "if-none-match") state.cached_etags = condition;
      if (!x.request().Set(name, *restored)) return sdk::kFail;
    }
    return sdk::kContinue;
  }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool end) const {
    if (x.status() == 304) MatchCachedResponse(x.response(), x.state<State>().cached_etags);
    if (!IsCompressible(x)) return sdk::kContinue;
    const sdk::Fields response = x.response();
    AddVary(response);
    State& state = Negotiated(x);
    if (end || !state.coding || x.Get(CUTTLE_METHOD) == "HEAD") return sdk::kContinue;
    if (x.MemoryIsShort()) return sdk::kContinue;

    state.encoder = Encoder::Create(*state.coding, level_);
    if (state.encoder == nullptr) return sdk::kContinue;
    DeclareMemory(x, state);
    for (const std::string_view name : kHeadersOfTheBytes) response.Remove(name);
    if (const auto etag = CompressedEtagOf(response)) response.Set("etag", *etag);
    const bool done = x.ForgetLength() && response.Set("content-encoding", Name(*state.coding));
    return done ? sdk::kContinue : sdk::kFail;
  }

  sdk::Verdict OnResponseBody(sdk::Exchange x, std::string_view data, bool end) const {
    auto& state = x.state<State>();
    if (state.encoder == nullptr || (data.empty() && !end)) return sdk::kContinue;
    do {
      if (x.ShouldYield()) {
        DeclareMemory(x, state);
        return sdk::kPause;
      }
      const std::string_view part = data.substr(state.taken, Encoder::kMaxPiece);
      state.taken += part.size();
      if (!state.encoder->Encode(part, end && state.taken == data.size(), state.encoded))
        return sdk::kFail;
    } while (state.taken < data.size());

    state.taken = 0;
    const bool done = x.SetBody(std::exchange(state.encoded, {}));
    // A slow client may keep the exchange for long after.
    if (end) state.encoder.reset();
    DeclareMemory(x, state);
    return done ? sdk::kContinue : sdk::kFail;
  }

  sdk::Verdict OnResume(sdk::Exchange x) const {
    const sdk::Exchange::Body piece = x.body();
    return OnResponseBody(x, piece.data, piece.whole);
  }

 private:
  void DeclareMemory(sdk::Exchange x, const State& state) const {
    if (state.encoder == nullptr || !state.coding) return x.HoldMemory(0);
    x.HoldMemory(Encoder::MemoryOf(*state.coding, level_) + state.encoded.capacity());
  }

  // If an earlier filter has answered, the response is the first that this one sees.
  State& Negotiated(sdk::Exchange x) const {
    auto& state = x.state<State>();
    if (state.negotiated) return state;
    state.negotiated = true;
    const std::optional<std::string_view> accepted = x.request().Get("accept-encoding");
    if (accepted && !Lists(x.request(), "cache-control", "no-transform")) {
      state.coding = Negotiate(*accepted, codings_);
    }
    return state;
  }

  // For some client, if not for this one.
  [[nodiscard]] bool IsCompressible(sdk::Exchange x) const {
    const int status = x.status();
    if (status < 200 || status > 299 || (status >= 204 && status <= 206)) return false;
    if (const int64_t length = x.content_length(); length >= 0 && length < min_bytes_) return false;

    const sdk::Fields response = x.response();
    const std::string_view content_type = response.Get("content-type").value_or("");
    const std::string_view type =
        absl::StripAsciiWhitespace(content_type.substr(0, content_type.find(';')));
    return std::ranges::any_of(types_, [&](const auto& pattern) { return Fits(pattern, type); }) &&
           !absl::EqualsIgnoreCase(type, "text/event-stream") && !IsGrpc(type) &&
           !response.Get("content-encoding") && !response.Get("content-range") &&
           !Lists(response, "cache-control", "no-transform");
  }

  std::vector<Coding> codings_;
  int level_ = 0;
  int64_t min_bytes_ = 0;
  std::vector<std::string> types_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Compression>(host); }

}  // namespace cuttle::filters::compression
