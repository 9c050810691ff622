#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "base/types.hpp"
#include "os/clock.hpp"
#include "os/source_lines.hpp"
#include "tools/profile/samples.hpp"

namespace tutti::tools {

// What one rank measures for --profile and --trace.

// In a larger job, a row or column of the heat map stands for several ranks.
inline int ranks_per_cell(int job_size) { return (job_size + 255) / 256; }

struct SiteTotal {
  std::string call;
  os::CodePlace place;
  Count calls = 0;
  os::Nanoseconds time = 0;

  static auto fields(auto& self) { return std::tie(self.call, self.place, self.calls, self.time); }
};

// One call, or a run of short ones from the same line, as a polling loop makes.
struct TracedCall {
  os::Nanoseconds begin;
  os::Nanoseconds end;
  std::uint32_t site;
  std::uint32_t thread;
  Count calls;
};

struct PeerVolume {
  std::int64_t rank = 0;
  Count messages = 0;
  Count bytes = 0;
};

struct SizeClass {
  void operator+=(SizeClass more) {
    messages += more.messages;
    bytes += more.bytes;
  }

  Count messages = 0;
  Count bytes = 0;
};

inline void add_sizes(std::vector<SizeClass>& total, const std::vector<SizeClass>& more) {
  if (total.size() < more.size()) total.resize(more.size());
  for (std::size_t width = 0; width < more.size(); ++width) total[width] += more[width];
}

struct RankRecord {
  std::string host;
  os::Nanoseconds begin = 0;
  os::Nanoseconds end = 0;
  std::vector<SiteTotal> sites;
  std::vector<PeerVolume> sent;     // by the program's sends
  std::vector<PeerVolume> carried;  // by the transports, for collectives and one-sided calls too
  std::vector<SizeClass> sizes;     // of the program's sends, by the bit width of their bytes
  std::vector<PeerVolume>
      given;  // by its sends, collectives and one-sided calls, as if each block went straight to its rank
  std::vector<PeerVolume> fetched;    // by its one-sided calls
  std::vector<SizeClass> data_sizes;  // of both
  Samples samples;
  os::Nanoseconds calendar_offset = 0;  // of the other times
  std::vector<TracedCall> timeline;
  Count untraced_calls = 0;
  Count sent_from_gpu = 0;  // by the program's sends
  Count staged = 0;         // between a GPU and the host, by any call
  Count copied_on_gpus = 0;

  static auto fields(auto& self) {
    return std::tie(self.host, self.begin, self.end, self.sites, self.sent, self.carried, self.sizes, self.given,
                    self.fetched, self.data_sizes, self.samples, self.calendar_offset, self.timeline,
                    self.untraced_calls, self.sent_from_gpu, self.staged, self.copied_on_gpus);
  }
};

}  // namespace tutti::tools
