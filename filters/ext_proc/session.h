#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "filters/ext_proc/duplex_body.h"
#include "filters/ext_proc/settings.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::ext_proc {

// One request's gRPC stream to the processor. Its methods are the filter's hooks.
//
// The request and the response move independently, and each has one question open at a time: its
// hook sends a message and pauses, the answer is kept and ends the pause, and OnResume applies it.
// Only a body in full duplex does not pause.
class Session {
 public:
  // `settings` must outlive it.
  explicit Session(const Settings& settings);

  sdk::Verdict OnHead(sdk::Exchange x, bool end);
  sdk::Verdict OnBody(sdk::Exchange x, std::string_view data, bool end);
  sdk::Verdict OnTrailers(sdk::Exchange x);
  sdk::Verdict OnResume(sdk::Exchange x);
  sdk::Verdict OnMessage(sdk::Exchange x, std::string_view bytes);
  sdk::Verdict OnEnd(sdk::Exchange x, int status, std::string_view error);

 private:
  // What a pause is for.
  enum class Step : uint8_t { kNone, kHeaders, kCollect, kWholeBody, kPiece, kTrailers };

  // The request, or the response.
  struct Flow {
    [[nodiscard]] bool awaits_answer() const {
      return step != Step::kNone && step != Step::kCollect && !answer;
    }
    // In full duplex the processor owes nothing until it has had all of the body.
    [[nodiscard]] bool is_owed() const {
      return duplex ? duplex->source_ended() && !duplex->ended() : awaits_answer();
    }

    const bool response;
    Mode mode;
    bool has_body = false;
    // The processor has nothing more to be asked about it.
    bool finished = false;
    Step step = Step::kNone;
    cuttle_ticket ticket = 0;
    std::optional<wire::ProcessingResponse> answer;
    // For the first piece, which is what was collected.
    std::optional<std::string> replacement;
    std::optional<DuplexBody> duplex;
  };

  Flow& FlowOf(sdk::Exchange x) { return x.at_response() ? response_ : request_; }

  // These send a message. They return false if the stream cannot be opened.
  bool Send(sdk::Exchange x, wire::ProcessingRequest& message);
  bool SendBody(sdk::Exchange x, const Flow& flow, std::string_view data, bool end);
  sdk::Verdict Await(sdk::Exchange x, Flow& flow, Step step);

  bool TakeBody(sdk::Exchange x, Flow& flow) const;
  sdk::Verdict AfterHeaders(sdk::Exchange x, Flow& flow);
  sdk::Verdict AskAboutWholeBody(sdk::Exchange x, Flow& flow);
  sdk::Verdict Continue(sdk::Exchange x, Flow& flow, bool finished);

  sdk::Verdict Route(sdk::Exchange x, wire::ProcessingResponse answer);
  sdk::Verdict OverrideEarly(sdk::Exchange x, const wire::ProcessingMode& modes);
  sdk::Verdict ReturnToDuplex(sdk::Exchange x, Flow& flow, const wire::ProcessingResponse& answer);
  sdk::Verdict ApplyToHeaders(sdk::Exchange x, Flow& flow, const wire::ProcessingResponse& answer);
  sdk::Verdict ApplyToWholeBody(sdk::Exchange x, Flow& flow, const wire::CommonResponse& answer);
  // In the answer for the headers of `flow`. False for a body mode that is not known.
  [[nodiscard]] bool OverrideModes(const Flow& flow, const wire::ProcessingMode& modes);

  // After `flow` has moved: sets the deadline and the memory, and half-closes the stream when all
  // has been asked.
  void Update(sdk::Exchange x, const Flow& flow);
  // Goes on without the processor if the settings allow it, and otherwise refuses the request.
  sdk::Verdict Fail(sdk::Exchange x, std::string_view why, bool timed_out = false);
  // Refuses it whatever they say.
  sdk::Verdict Refuse(sdk::Exchange x, std::string_view why, bool timed_out = false);
  sdk::Verdict TooLarge(sdk::Exchange x, const Flow& flow);
  // False if a body has lost bytes to the processor.
  bool GoOnAlone(sdk::Exchange x);
  void Stop(sdk::Exchange x);

  const Settings& settings_;
  Flow request_;
  Flow response_;
  // The one that the stream's deadline is for.
  const Flow* timed_ = nullptr;
  bool opened_ = false;
  // The processor plays no further part.
  bool stopped_ = false;
};

}  // namespace cuttle::filters::ext_proc
