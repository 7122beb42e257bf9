// Rewrites, redirects or answers a request, by steps with variables.

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/digest.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/transform/steps.h"

namespace cuttle::filters::transform {
namespace {

using variables::Scope;

// nginx's status for closing the connection.
constexpr int kNoAnswer = 444;

// Like a variable, it outlasts a new route. Another rule's steps have run only if they are equal.
std::string MarkOf(const json::Node& steps) {
  return absl::StrCat(variables::kAttributePrefix, "#", HexDigest(json::Dump(steps)));
}

class Transform : public Configured<Transform> {
 public:
  Transform(sdk::Config /*config*/, const ConfigReader& in)
      : guard_(in.Bool("guard", true)),
        first_steps_(in, "firstSteps", guard_),
        steps_(in, "steps", guard_),
        last_steps_(in, "lastSteps", guard_),
        first_steps_mark_(MarkOf(in.Raw("firstSteps"))),
        redirect_base_(in),
        content_type_(in.HeaderValue("contentType", "text/plain; charset=utf-8")) {}

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    Scope scope(x);
    Outcome outcome;
    const auto goes_on = [&] {
      // A listener's filter has no second turn: the request is routed once, after all lists.
      return !outcome.answer && !scope.interrupted() &&
             (!outcome.routes_again || !x.Get(CUTTLE_BEFORE_ROUTING).empty());
    };
    const bool first = !first_steps_.empty() && !x.Attribute(first_steps_mark_);
    if (first) {
      first_steps_.Run(x, scope, outcome);
      outcome.routes_again = outcome.rewritten;
    }
    if (goes_on()) steps_.Run(x, scope, outcome);
    if (goes_on()) last_steps_.Run(x, scope, outcome);
    if (outcome.rewritten && !x.Get(CUTTLE_BEFORE_ROUTING).empty()) outcome.routes_again = true;
    if (outcome.answer && outcome.answer->location) {
      outcome.answer->location = redirect_base_.Resolve(*outcome.answer->location, scope);
    }
    if (scope.interrupted()) return scope.Interruption();

    scope.Commit();
    if (outcome.answer) return Send(x, *outcome.answer);
    if (first && outcome.routes_again) x.SetAttribute(first_steps_mark_, "");
    return outcome.rewritten || outcome.args_set ? Retarget(x, scope, outcome) : sdk::kContinue;
  }

  sdk::Verdict OnResume(sdk::Exchange x) const { return OnRequestHead(x, /*end=*/false); }

 private:
  [[nodiscard]] sdk::Verdict Send(sdk::Exchange x, const Answer& answer) const {
    if (answer.status == kNoAnswer && answer.text.empty()) return x.Drop();
    std::vector<sdk::Header> headers;
    if (answer.location) headers.push_back({"Location", *answer.location});
    if (!answer.text.empty()) headers.push_back({"Content-Type", content_type_});
    return x.Reply(answer.status, headers, answer.text);
  }

  static sdk::Verdict Retarget(sdk::Exchange x, Scope& scope, const Outcome& outcome) {
    std::optional<std::string> query;
    if (outcome.args_set || outcome.routes_again) {
      // Only what a request line cannot hold is escaped, so the client's query keeps its bytes.
      query = absl::StrReplaceAll(variables::EscapeControls(scope.args()),
                                  {{" ", "%20"}, {"\t", "%09"}, {"#", "%23"}});
    }
    // nginx sends $uri also if only the query is new.
    const auto& [uri, ascends] = scope.uri();
    if (uri.empty()) return sdk::kFail;
    const std::string path = absl::StrCat(uri[0] == '/' ? "" : "/", variables::EscapePath(uri));
    if (!ascends && x.Rewrite(path, query, outcome.routes_again ? CUTTLE_REWRITE_ROUTE_AGAIN : 0)) {
      return sdk::kContinue;
    }
    return x.Reply(400, {}, "Bad request path");
  }

  const bool guard_;
  const Steps first_steps_;
  const Steps steps_;
  const Steps last_steps_;
  const std::string first_steps_mark_;
  const variables::RedirectBase redirect_base_;
  const std::string content_type_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Transform>(host); }

}  // namespace cuttle::filters::transform
