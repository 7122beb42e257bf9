#include "filters/ext_proc/session.h"

#include <utility>

#include "filters/common/error_reply.h"
#include "filters/ext_proc/headers.h"
#include "filters/ext_proc/picker.h"

namespace cuttle::filters::ext_proc {
namespace {

using wire::ProcessingMode;
using Answer = wire::ProcessingResponse;

constexpr int kDeadlineExceeded = 4;
// As gRPC's own default, on top of a body.
constexpr size_t kMessageOverhead = size_t{4} << 20;

constexpr std::string_view kBadMutation = "it has asked for a header that HTTP does not allow";
constexpr std::string_view kUnknownMode = "it has asked for a body mode that is not supported";
constexpr std::string_view kOutOfTurn = "it has answered what it was not asked";

const wire::CommonResponse& CommonPartOf(const Answer& answer) {
  if (answer.has_request_headers()) return answer.request_headers().response();
  if (answer.has_response_headers()) return answer.response_headers().response();
  return (answer.has_request_body() ? answer.request_body() : answer.response_body()).response();
}

const wire::HeaderMutation& TrailerMutationOf(const Answer& answer) {
  return (answer.has_request_trailers() ? answer.request_trailers() : answer.response_trailers())
      .header_mutation();
}

// Nothing if the body stays as it is.
std::optional<std::string_view> NewBodyOf(const wire::CommonResponse& answer) {
  const wire::BodyMutation& mutation = answer.body_mutation();
  if (!mutation.has_body() && !mutation.clear_body()) return std::nullopt;
  return mutation.body();
}

bool Replaces(const wire::CommonResponse& answer) {
  return answer.status() == wire::CommonResponse::CONTINUE_AND_REPLACE;
}

bool SendsNothing(const Mode& mode) {
  return !mode.headers && mode.body == ProcessingMode::NONE && !mode.trailers;
}

void Override(ProcessingMode::HeaderSendMode mode, bool& sends) {
  if (mode != ProcessingMode::DEFAULT) sends = mode == ProcessingMode::SEND;
}

}  // namespace

Session::Session(const Settings& settings)
    : settings_(settings),
      request_{.response = false, .mode = settings.request},
      response_{.response = true, .mode = settings.response} {}

// --- Asking ------------------------------------------------------------------------------------

sdk::Verdict Session::OnHead(sdk::Exchange x, bool end) {
  Flow& flow = FlowOf(x);
  // As in Envoy, the gateway's own answers are not processed.
  if (flow.response && !x.Get(CUTTLE_CAUSE).empty()) Stop(x);
  if (stopped_) return sdk::kContinue;
  const bool tunnel = flow.response ? x.status() == 101 : !x.Get(CUTTLE_UPGRADE).empty();
  flow.has_body = !end && !tunnel;
  if (!flow.mode.headers) return AfterHeaders(x, flow);

  wire::ProcessingRequest message;
  if (settings_.endpoint_picker) {
    flow.response ? ReportServedEndpoint(x, message) : RemoveClientsChoice(x);
  }
  wire::HttpHeaders& headers =
      flow.response ? *message.mutable_response_headers() : *message.mutable_request_headers();
  DescribeHead(x, flow.response, *headers.mutable_headers());
  headers.set_end_of_stream(!flow.has_body);
  return TakeBody(x, flow) && Send(x, message) ? Await(x, flow, Step::kHeaders) : sdk::kFail;
}

// The processor may want all of such a body before it answers for the headers.
bool Session::TakeBody(sdk::Exchange x, Flow& flow) const {
  if (!flow.has_body || flow.duplex || flow.mode.body != ProcessingMode::FULL_DUPLEX_STREAMED) {
    return true;
  }
  flow.duplex.emplace(flow.response, settings_.max_body_bytes);
  return x.TakeBody();
}

sdk::Verdict Session::AfterHeaders(sdk::Exchange x, Flow& flow) {
  if (stopped_ || !flow.has_body) return Continue(x, flow, /*finished=*/true);
  if (!TakeBody(x, flow)) return sdk::kFail;
  switch (flow.mode.body) {
    case ProcessingMode::BUFFERED:
      if (std::cmp_greater(x.content_length(), settings_.max_body_bytes)) return TooLarge(x, flow);
      [[fallthrough]];
    case ProcessingMode::BUFFERED_PARTIAL:
      flow.step = Step::kCollect;
      Update(x, flow);
      return x.CollectBody(settings_.max_body_bytes);
    case ProcessingMode::STREAMED:
      x.ForgetLength();
      return Continue(x, flow, /*finished=*/false);
    default:
      return Continue(x, flow, /*finished=*/!flow.duplex && !flow.mode.trailers);
  }
}

sdk::Verdict Session::AskAboutWholeBody(sdk::Exchange x, Flow& flow) {
  if (stopped_) return sdk::kContinue;
  const auto [data, whole] = x.body();
  if (flow.mode.body == ProcessingMode::BUFFERED && data.size() > settings_.max_body_bytes) {
    return TooLarge(x, flow);
  }
  return SendBody(x, flow, data, whole && !x.has_trailers()) ? Await(x, flow, Step::kWholeBody)
                                                             : sdk::kFail;
}

sdk::Verdict Session::OnBody(sdk::Exchange x, std::string_view data, bool end) {
  Flow& flow = FlowOf(x);
  if (flow.replacement) x.SetBody(*std::exchange(flow.replacement, std::nullopt));
  const bool last = end && !x.has_trailers();
  if (flow.duplex) flow.duplex->OnData(x, data, last);
  if (stopped_ || flow.finished) return sdk::kContinue;
  if (!flow.duplex && flow.mode.body != ProcessingMode::STREAMED) return Continue(x, flow, last);
  if (data.empty() && !last) return sdk::kContinue;
  if (!SendBody(x, flow, data, last)) return sdk::kFail;
  return flow.duplex ? Continue(x, flow, /*finished=*/false) : Await(x, flow, Step::kPiece);
}

sdk::Verdict Session::OnTrailers(sdk::Exchange x) {
  Flow& flow = FlowOf(x);
  const sdk::Fields trailers = flow.response ? x.response_trailers() : x.request_trailers();
  if (flow.duplex) flow.duplex->OnTrailers(x, trailers);
  if (stopped_ || flow.finished) return sdk::kContinue;
  if (!flow.duplex && !flow.mode.trailers) return Continue(x, flow, /*finished=*/true);

  wire::ProcessingRequest message;
  wire::HttpTrailers& sent =
      flow.response ? *message.mutable_response_trailers() : *message.mutable_request_trailers();
  DescribeFields(trailers, *sent.mutable_trailers());
  if (!Send(x, message)) return sdk::kFail;
  return flow.duplex ? Continue(x, flow, /*finished=*/false) : Await(x, flow, Step::kTrailers);
}

bool Session::SendBody(sdk::Exchange x, const Flow& flow, std::string_view data, bool end) {
  wire::ProcessingRequest message;
  wire::HttpBody& body =
      flow.response ? *message.mutable_response_body() : *message.mutable_request_body();
  body.set_body(data);
  body.set_end_of_stream(end);
  return Send(x, message);
}

bool Session::Send(sdk::Exchange x, wire::ProcessingRequest& message) {
  if (!std::exchange(opened_, true)) {
    message.mutable_protocol_config()->set_request_body_mode(request_.mode.body);
    message.mutable_protocol_config()->set_response_body_mode(response_.mode.body);
    if (!x.GrpcOpen(
            {.url = settings_.url,
             .timeout = settings_.timeout,
             .max_body_bytes = static_cast<uint32_t>(settings_.max_body_bytes + kMessageOverhead),
             .flags = settings_.endpoint_picker ? uint32_t{CUTTLE_CALL_TO_BACKEND} : 0})) {
      return false;
    }
  }
  return x.GrpcSend(message.SerializeAsString());
}

sdk::Verdict Session::Await(sdk::Exchange x, Flow& flow, Step step) {
  flow.step = step;
  flow.ticket = x.ticket();
  Update(x, flow);
  return sdk::kPause;
}

sdk::Verdict Session::Continue(sdk::Exchange x, Flow& flow, bool finished) {
  flow.finished |= finished;
  Update(x, flow);
  return sdk::kContinue;
}

void Session::Update(sdk::Exchange x, const Flow& flow) {
  size_t held = 0;
  for (const Flow* each : {&request_, &response_}) {
    if (each->replacement) held += each->replacement->size();
    if (each->duplex) held += each->duplex->held();
  }
  x.HoldMemory(held);
  // One message's progress must not put off the other's deadline.
  const Flow& other = flow.response ? request_ : response_;
  if (timed_ != &other || !other.is_owed()) {
    timed_ = other.is_owed() ? &other : flow.is_owed() ? &flow : nullptr;
    x.GrpcDeadline(timed_ != nullptr ? settings_.timeout : std::chrono::milliseconds::zero());
  }
  if (request_.finished && (response_.finished || SendsNothing(response_.mode))) {
    response_.finished = true;
    x.GrpcClose();
  }
}

// --- Answers -----------------------------------------------------------------------------------

sdk::Verdict Session::OnMessage(sdk::Exchange x, std::string_view bytes) {
  Answer answer;
  if (!answer.ParseFromString(bytes)) return Fail(x, "its answer is not a ProcessingResponse");
  // Envoy ignores the whole message too, unless it is told otherwise.
  if (answer.has_override_message_timeout()) return sdk::kContinue;
  settings_.health.Worked();
  if (answer.response_case() == Answer::RESPONSE_NOT_SET && answer.has_mode_override()) {
    return OverrideEarly(x, answer.mode_override());
  }
  if (!answer.has_immediate_response()) return Route(x, std::move(answer));
  Stop(x);
  return ReplyImmediately(answer.immediate_response(), x);
}

// Gives an answer to the flow that it is about.
sdk::Verdict Session::Route(sdk::Exchange x, Answer answer) {
  const bool headers = answer.has_request_headers() || answer.has_response_headers();
  const bool body = answer.has_request_body() || answer.has_response_body();
  const bool trailers = answer.has_request_trailers() || answer.has_response_trailers();
  Flow& flow =
      answer.has_request_headers() || answer.has_request_body() || answer.has_request_trailers()
          ? request_
          : response_;
  if (flow.duplex && (body || trailers) && !flow.awaits_answer()) {
    return ReturnToDuplex(x, flow, answer);
  }
  const bool fits = flow.step == Step::kHeaders    ? headers
                    : flow.step == Step::kTrailers ? trailers
                                                   : body;
  if (!flow.awaits_answer() || !fits) return Fail(x, kOutOfTurn);
  if (CommonPartOf(answer).body_mutation().has_streamed_response()) {
    return Fail(x, "it streams a body that is not in the mode fullDuplex");
  }
  // At once, since the next message may finish the request, which would close the stream.
  if (headers && settings_.allow_mode_override && answer.has_mode_override() &&
      !OverrideModes(flow, answer.mode_override())) {
    return Fail(x, kUnknownMode);
  }
  flow.answer = std::move(answer);
  sdk::Resume(flow.ticket);
  Update(x, flow);
  return sdk::kContinue;
}

// That is how a processor asks for the request's body before it answers for the headers.
sdk::Verdict Session::OverrideEarly(sdk::Exchange x, const ProcessingMode& modes) {
  if (!settings_.allow_mode_override || request_.step != Step::kHeaders || request_.answer) {
    return Fail(x, kOutOfTurn);
  }
  const Mode::Body before = request_.mode.body;
  if (!OverrideModes(request_, modes)) return Fail(x, kUnknownMode);
  if (request_.mode.body != before && request_.mode.body == ProcessingMode::FULL_DUPLEX_STREAMED) {
    sdk::Resume(request_.ticket);
  }
  return sdk::kContinue;
}

sdk::Verdict Session::ReturnToDuplex(sdk::Exchange x, Flow& flow, const Answer& answer) {
  const wire::BodyMutation& mutation = CommonPartOf(answer).body_mutation();
  if (answer.has_request_trailers() || answer.has_response_trailers()) {
    if (!flow.duplex->ReturnTrailers(x, TrailerMutationOf(answer))) return Refuse(x, kBadMutation);
  } else if (!mutation.has_streamed_response()) {
    return Fail(x, "it does not stream a body that is in the mode fullDuplex");
  } else if (const wire::HttpBody& piece = mutation.streamed_response();
             !flow.duplex->Return(x, piece.body(), piece.end_of_stream())) {
    return Fail(x, kOutOfTurn);
  }
  return Continue(x, flow, flow.duplex->ended());
}

sdk::Verdict Session::OnResume(sdk::Exchange x) {
  Flow& flow = FlowOf(x);
  const Step step = std::exchange(flow.step, Step::kNone);
  if (step == Step::kCollect) return AskAboutWholeBody(x, flow);
  const std::optional<Answer> answer = std::exchange(flow.answer, std::nullopt);
  if (!answer && stopped_) return sdk::kContinue;
  // OverrideEarly has asked for the body.
  if (!answer) return TakeBody(x, flow) ? Await(x, flow, step) : sdk::kFail;

  if (step == Step::kHeaders) return ApplyToHeaders(x, flow, *answer);
  if (step == Step::kWholeBody) return ApplyToWholeBody(x, flow, CommonPartOf(*answer));
  if (step == Step::kPiece) {
    const wire::CommonResponse& common = CommonPartOf(*answer);
    const bool last = x.body().whole && !x.has_trailers();
    if (const std::optional<std::string_view> body = NewBodyOf(common)) x.SetBody(*body);
    return Continue(x, flow, last || Replaces(common));
  }
  const sdk::Fields trailers = flow.response ? x.response_trailers() : x.request_trailers();
  return Mutate(TrailerMutationOf(*answer), trailers) ? Continue(x, flow, /*finished=*/true)
                                                      : Refuse(x, kBadMutation);
}

sdk::Verdict Session::ApplyToHeaders(sdk::Exchange x, Flow& flow, const Answer& answer) {
  const wire::CommonResponse& common = CommonPartOf(answer);
  if (!MutateHead(common.header_mutation(), x, flow.response)) return Refuse(x, kBadMutation);
  if (settings_.endpoint_picker && !flow.response &&
      !FollowChoice(answer, settings_.fail_open, x)) {
    return Fail(x, "it has not named endpoints as ip:port");
  }
  if (!Replaces(common)) return AfterHeaders(x, flow);
  if (!flow.response && !MutateMethod(common.header_mutation(), x)) return Refuse(x, kBadMutation);
  const std::optional<std::string_view> body = NewBodyOf(common);
  if (flow.duplex || (body && !x.SetBody(*body))) {
    return Refuse(x, "it replaces a body that is in the mode fullDuplex, or a tunnel");
  }
  return Continue(x, flow, /*finished=*/true);
}

sdk::Verdict Session::ApplyToWholeBody(sdk::Exchange x, Flow& flow,
                                       const wire::CommonResponse& answer) {
  if (!MutateHead(answer.header_mutation(), x, flow.response)) return Refuse(x, kBadMutation);
  const bool more = !x.body().whole || x.has_trailers();
  if (const std::optional<std::string_view> body = NewBodyOf(answer); body && more) {
    // Replacing it at the head would drop the rest, and the trailers.
    x.ForgetLength();
    flow.replacement = *body;
  } else if (body) {
    x.SetBody(*body);
  }
  return Continue(x, flow, !more || !flow.mode.trailers || Replaces(answer));
}

bool Session::OverrideModes(const Flow& flow, const ProcessingMode& modes) {
  if (!ProcessingMode::BodySendMode_IsValid(modes.request_body_mode()) ||
      !ProcessingMode::BodySendMode_IsValid(modes.response_body_mode())) {
    return false;
  }
  Override(modes.response_header_mode(), response_.mode.headers);
  Override(modes.request_trailer_mode(), request_.mode.trailers);
  Override(modes.response_trailer_mode(), response_.mode.trailers);
  // A body that has begun to go to the processor stays in its mode.
  if (!request_.duplex && !flow.response) request_.mode.body = modes.request_body_mode();
  if (!response_.duplex) response_.mode.body = modes.response_body_mode();
  return true;
}

// --- Endings -----------------------------------------------------------------------------------

sdk::Verdict Session::OnEnd(sdk::Exchange x, int status, std::string_view error) {
  if (request_.finished && response_.finished) return sdk::kContinue;
  if (status != 0) return Fail(x, error, /*timed_out=*/status == kDeadlineExceeded);
  if (settings_.endpoint_picker && request_.awaits_answer()) {
    return Fail(x, "it has ended the call without naming an endpoint");
  }
  // That is how a processor says that it has seen enough.
  return GoOnAlone(x) ? sdk::kContinue : Refuse(x, "it has ended the call in the middle of a body");
}

sdk::Verdict Session::Fail(sdk::Exchange x, std::string_view why, bool timed_out) {
  if (!settings_.fail_open || !GoOnAlone(x)) return Refuse(x, why, timed_out);
  settings_.health.Failed(why);
  return sdk::kContinue;
}

sdk::Verdict Session::Refuse(sdk::Exchange x, std::string_view why, bool timed_out) {
  settings_.health.Failed(why);
  Stop(x);
  if (settings_.endpoint_picker) {
    return ReplyError(x, ErrorFormat::kJson, {503, "unavailable", "No endpoint could be chosen"});
  }
  return ReplyError(x, ErrorFormat::kJson,
                    timed_out ? ErrorReply{504, "timeout", "External processing timed out"}
                              : ErrorReply{500, "internal_error", "External processing failed"});
}

sdk::Verdict Session::TooLarge(sdk::Exchange x, const Flow& flow) {
  Stop(x);
  return ReplyError(
      x, ErrorFormat::kJson,
      flow.response
          ? ErrorReply{500, "internal_error", "The response is too large to be processed"}
          : ErrorReply{413, "payload_too_large", "The body is too large to be processed"});
}

bool Session::GoOnAlone(sdk::Exchange x) {
  Stop(x);
  for (Flow* flow : {&request_, &response_}) {
    if (flow->duplex && !flow->duplex->Bypass(x)) return false;
    if (flow->awaits_answer()) sdk::Resume(flow->ticket);
  }
  Update(x, request_);
  return true;
}

void Session::Stop(sdk::Exchange x) {
  stopped_ = true;
  x.Cancel();
}

}  // namespace cuttle::filters::ext_proc
