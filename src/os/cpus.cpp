#include "os/cpus.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/cgroup.hpp"
#include "os/files.hpp"

namespace tutti::os {
namespace {

constexpr int kMostCpus = 8192;  // the kernel's own limit

// The quota of one cgroup's folder, in CPUs rounded up. Version 2 has one file for it and version 1 has two.
std::optional<std::int64_t> quota_in(const std::string& folder, bool unified) {
  const std::string limit = read_file(folder + (unified ? "/cpu.max" : "/cpu.cfs_quota_us")).value_or("");
  const auto words = split(limit, kBlanks);
  const std::int64_t quota = words.empty() ? 0 : parse_integer(words.front()).value_or(0);
  if (quota <= 0) return std::nullopt;
  const auto period =
      parse_integer(unified ? std::string{words.back()} : read_file(folder + "/cpu.cfs_period_us").value_or(""));
  if (period.value_or(0) <= 0) return std::nullopt;
  return (quota + *period - 1) / *period;
}

}  // namespace

CpuList parse_cpu_list(std::string_view text) {
  std::set<int> cpus;
  for (const std::string_view range : split(trim(text), ",")) {
    const std::size_t dash = range.find('-');
    const auto first = parse_integer(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_integer(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kMostCpus) return {};
    for (auto cpu = *first; cpu <= *last; ++cpu) cpus.insert(static_cast<int>(cpu));
  }
  return {cpus.begin(), cpus.end()};
}

CpuList allowed_cpus() {
  cpu_set_t mask[kMostCpus / CPU_SETSIZE];
  if (sched_getaffinity(0, sizeof mask, mask) != 0) fail_with_errno("find this process's CPUs");
  const std::size_t count = CPU_COUNT_S(sizeof mask, mask);
  CpuList cpus;
  for (int cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask)) cpus.push_back(cpu);
  }
  return cpus;
}

int cpus_within_quota(int cpus) {
  for (const auto& [folder, unified] : cgroup_folders("cpu")) {
    const auto quota = quota_in(folder, unified);
    if (quota && *quota < cpus) cpus = static_cast<int>(*quota);
  }
  return cpus;
}

CpuList common(const CpuList& left, const CpuList& right) {
  CpuList both;
  std::ranges::set_intersection(left, right, std::back_inserter(both));
  return both;
}

CpuList either(const CpuList& left, const CpuList& right) {
  CpuList all;
  std::ranges::set_union(left, right, std::back_inserter(all));
  return all;
}

}  // namespace tutti::os
