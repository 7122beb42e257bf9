#pragma once

#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::v1 {

inline ResourceKind KindOf(const Resource& resource) {
  switch (resource.body_case()) {
    case Resource::kListener:
      return RESOURCE_KIND_LISTENER;
    case Resource::kRoute:
      return RESOURCE_KIND_ROUTE;
    case Resource::kCluster:
      return RESOURCE_KIND_CLUSTER;
    case Resource::kEndpoints:
      return RESOURCE_KIND_ENDPOINTS;
    case Resource::kSecret:
      return RESOURCE_KIND_SECRET;
    case Resource::kSettings:
      return RESOURCE_KIND_SETTINGS;
    case Resource::kFilter:
      return RESOURCE_KIND_FILTER;
    case Resource::BODY_NOT_SET:
      break;
  }
  return RESOURCE_KIND_UNSPECIFIED;
}

}  // namespace cuttle::v1
