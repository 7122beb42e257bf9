#pragma once

#include <span>
#include <string_view>

namespace cuttle::model {

// The files of deploy/crds, as they were when this was built.
std::span<const std::string_view> CrdTexts();

}  // namespace cuttle::model
