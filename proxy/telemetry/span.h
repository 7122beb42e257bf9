#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "absl/functional/function_ref.h"
#include "proxy/telemetry/record.h"

// What every span says of its request, whichever collector it goes to.
namespace cuttle::telemetry {

using SpanValue = std::variant<std::string, int64_t>;

// Cut short, and in ASCII: one string that is not UTF-8 would make a collector refuse the batch.
std::string SpanText(std::string_view text);

// "_OTHER" for one that is not standard. Values must be few, and a client can make up methods.
std::string_view SpanMethod(const Record& record);

std::string SpanName(const Record& record);

void ForEachSpanAttribute(const Record& record,
                          absl::FunctionRef<void(const char* key, const SpanValue&)> visit);

}  // namespace cuttle::telemetry
