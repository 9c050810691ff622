// The Trace Event Format's JSON, which Perfetto and Chromium open.
#include <fmt/format.h>

#include <utility>

#include "tools/profile/json.hpp"
#include "tools/profile/writers.hpp"

namespace tutti::tools {
namespace {

constexpr int kTraceVersion = 1;

class TraceWriter final : public RecordWriter {
 public:
  explicit TraceWriter(Output output) : output_{std::move(output)} {
    output_(fmt::format(R"({{"otherData":{{"format":"tutti-trace","version":{}}},"traceEvents":[)", kTraceVersion));
  }

  void add(int rank, const RankRecord& record, const std::vector<std::string>& lines) override {
    std::string text = fmt::format(R"({}{{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
                                   std::exchange(separator_, ",\n"), rank + 1,
                                   json_string(fmt::format("rank {} on {}", rank, record.host)));
    std::vector<std::string> labels;
    for (std::size_t site = 0; site < lines.size(); ++site) {
      labels.push_back(fmt::format(R"("name":{},"args":{{"line":{})", json_string(record.sites[site].call),
                                   json_string(lines[site])));
    }
    for (const TracedCall& call : record.timeline) {
      text += fmt::format(
          ",\n"
          R"({{"ph":"X","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},{},"calls":{}}}}})",
          rank + 1, call.thread, microseconds(call.begin), microseconds(call.end - call.begin), labels[call.site],
          call.calls);
    }
    if (record.untraced_calls > 0) {
      text += fmt::format(
          ",\n"
          R"({{"ph":"i","s":"p","pid":{},"tid":1,"ts":{:.3f},"name":"{} later calls are left out; raise TUTTI_TRACE_CALLS"}})",
          rank + 1, microseconds(record.timeline.back().end), record.untraced_calls);
    }
    output_(text);
  }

  void finish() override { output_("\n]}\n"); }

 private:
  static double microseconds(os::Nanoseconds time) { return static_cast<double>(time) / os::kMicrosecond; }

  Output output_;
  std::string_view separator_ = "\n";
};

}  // namespace

std::unique_ptr<RecordWriter> make_trace_writer(Output output) {
  return std::make_unique<TraceWriter>(std::move(output));
}

}  // namespace tutti::tools
