#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wire/activity.hpp"

namespace tutti::wire {

using HostNameOf = std::function<std::string(int rank)>;

// What tutti-status shows. The activities are by rank, and `every_rank` keeps alike ranks apart.
std::string make_status_table(const std::vector<Activity>& activities, const HostNameOf& host_of, bool every_rank);

}  // namespace tutti::wire
