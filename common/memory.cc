#include "common/memory.h"

#include <malloc.h>

namespace cuttle {

void ReleaseFreeMemory() { malloc_trim(0); }

}  // namespace cuttle
