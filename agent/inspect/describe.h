#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "agent/model/kind.h"
#include "cuttle/v1/route.pb.h"

// The parts of a snapshot as people name them. No result holds a secret. Pure.
namespace cuttle::inspect {

v1::Source SourceOf(const model::ObjectKey& key);

// "HTTPRoute shop/web".
std::string NameOf(const v1::Source& source);

// Whether `wanted` is its "namespace/name", or its name.
bool IsNamed(const v1::Source& source, std::string_view wanted);

// "PathPrefix /api".
std::string DescribePath(const v1::Match& match);

// `x-canary = "true"`, or `x-canary ~ "t.*"`.
std::string Describe(const v1::ValueMatch& match);

// `GET PathPrefix /api, header x-canary = "true"`. Past the rule's matches, it is one for all.
std::string DescribeMatch(const v1::Rule& rule, int match);

// "1 route", "2 routes".
std::string Count(size_t count, std::string_view noun);

}  // namespace cuttle::inspect
