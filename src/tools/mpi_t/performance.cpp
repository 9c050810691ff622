#include "tools/mpi_t/performance.hpp"

#include <map>
#include <vector>

#include "base/constants.hpp"
#include "base/immortal.hpp"
#include "engine/lane.hpp"
#include "p2p/inspect.hpp"
#include "transport/network.hpp"

namespace tutti::tools {
namespace {

using Traffic = engine::Channel::Traffic;

Count sum_traffic(std::string_view transport, Count Traffic::*measure) {
  // A channel that has lost its link still counts for the transport that it had, or the sum would fall.
  static Immortal<std::map<const engine::Channel*, std::string_view>> carriers;
  Count sum = 0;
  engine::for_each_lane([&](engine::Lane& lane) {
    for (const auto& channel : lane.channels()) {
      std::string_view& carrier = (*carriers)[channel.get()];
      if (channel->link()) carrier = channel->link()->transport.name();
      if (carrier == transport) sum += channel->traffic().*measure;
    }
  });
  return sum;
}

std::vector<PerformanceVariable> list_variables() {
  std::vector<PerformanceVariable> variables{
      {"unexpected_messages", "Messages that have arrived and that no receive has matched.", mpi::kTPvarClassLevel,
       p2p::unexpected_count},
      {"posted_receives", "Receives that no message has matched.", mpi::kTPvarClassLevel, p2p::posted_count},
      {"moving_transfers", "Sends and receives whose data is on its way.", mpi::kTPvarClassLevel, p2p::moving_count}};
  for (const std::string_view transport : transport::kNames) {
    const auto add = [&](std::string_view unit, std::string_view way, int variable_class, Count Traffic::*measure) {
      variables.push_back({fmt::format("{}_{}_{}", transport, unit, way),
                           fmt::format("The {} {} over {}, including the library's own.", unit, way, transport),
                           variable_class, [=] { return sum_traffic(transport, measure); }});
    };
    add("messages", "sent", mpi::kTPvarClassCounter, &Traffic::messages_sent);
    add("messages", "received", mpi::kTPvarClassCounter, &Traffic::messages_received);
    add("bytes", "sent", mpi::kTPvarClassAggregate, &Traffic::bytes_sent);
    add("bytes", "received", mpi::kTPvarClassAggregate, &Traffic::bytes_received);
  }
  return variables;
}

}  // namespace

bool PerformanceVariable::is_level() const { return variable_class == mpi::kTPvarClassLevel; }

std::span<const PerformanceVariable> performance_variables() {
  static Immortal<std::vector<PerformanceVariable>> variables{list_variables()};
  return *variables;
}

void Meter::set_running(bool running) {
  if (variable.is_level()) fail(ErrorClass::t_pvar_no_startstop, "{} is always running.", variable.name);
  if (std::exchange(running_, running) != running) offset_ += running ? -variable.read() : variable.read();
}

Count Meter::exchange(Count value) {
  if (variable.is_level()) fail(ErrorClass::t_pvar_no_write, "{} cannot be changed.", variable.name);
  const Count before = read();
  offset_ += value - before;
  return before;
}

}  // namespace tutti::tools
