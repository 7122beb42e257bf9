#pragma once

namespace cuttle {

// Gives the system back the pages that the allocator holds and nobody uses. Left alone it would
// keep for ever what a big list or many deletions have freed. It takes milliseconds, so it is for
// after such work.
void ReleaseFreeMemory();

}  // namespace cuttle
