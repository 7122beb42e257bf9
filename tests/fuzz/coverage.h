#pragma once

#include <ostream>

// Guides libFuzzer with GCC's instrumentation.
//
// libFuzzer expects the counters that Clang puts into each block. GCC only calls a function there,
// so that function counts, in the section that libFuzzer keeps for counters of other kinds.
namespace cuttle::fuzz {

// A line for each instrumented block: its address in the program's file, and 1 if it has run or 0.
void WriteCoverage(std::ostream& out);

}  // namespace cuttle::fuzz
