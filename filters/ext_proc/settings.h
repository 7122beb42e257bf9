#pragma once

#include <chrono>
#include <string>

#include "filters/auth/service.h"
#include "filters/common/config_reader.h"
#include "filters/envoy/ext_proc.pb.h"

namespace cuttle::filters::ext_proc {

namespace wire = cuttle::ext_proc;

// What the processor is sent of one message.
struct Mode {
  using Body = wire::ProcessingMode::BodySendMode;

  bool headers = true;
  Body body = wire::ProcessingMode::NONE;
  // A body in full duplex always has its trailers sent.
  bool trailers = false;
};

// The filter's config. Workers share it.
struct Settings {
  Settings(sdk::Config config, const ConfigReader& in);

  // The processor is an InferencePool's, and is reached at the filter's backend.
  bool endpoint_picker;
  // Of the method.
  std::string url;
  Mode request;
  Mode response;
  std::chrono::milliseconds timeout;
  size_t max_body_bytes;
  bool fail_open;
  bool allow_mode_override;
  bool allow_ambiguous_paths;
  auth::ServiceHealth health;
};

}  // namespace cuttle::filters::ext_proc
