#include "launcher/options/peer_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/ports.hpp"
#include "base/text.hpp"

namespace tutti::launcher {
namespace {

// Each gives our setting's value, or nothing if the peer's has no meaning here.
using Translation = std::string (*)(std::string_view);

std::string unchanged(std::string_view value) { return std::string{value}; }

std::string if_positive(std::string_view value) { return parse_integer(value).value_or(0) > 0 ? unchanged(value) : ""; }

std::string off_if_none(std::string_view value) { return is_denial(value) ? "off" : ""; }

// A list of Open MPI's transports that leaves out shared memory forces TCP. Anything else is tuning.
std::string from_btl_list(std::string_view value) {
  bool has_tcp = false;
  for (const std::string_view name : split(value, ", ")) {
    if (name != "tcp" && name != "self") return "";
    has_tcp = has_tcp || name == "tcp";
  }
  return has_tcp ? "tcp" : "";
}

std::string from_port_range(std::string_view value) {
  const auto ends = split(value, ":");
  if (ends.size() != 2 || ends[1] == "0") return "";
  return std::string{ends[0]}.append("-").append(ends[1]);
}

// Open MPI takes alternatives, such as "ssh : rsh".
std::string first_agent(std::string_view value) { return std::string{trim(value.substr(0, value.find(':')))}; }

std::string excluded(std::string_view value) {
  std::string list;
  for (const std::string_view name : split(value, ", ")) list.append(list.empty() ? "^" : ",^").append(name);
  return list;
}

struct Equivalent {
  std::string_view theirs;
  std::string_view ours;
  Translation translate = unchanged;
};

constexpr Equivalent kEquivalents[] = {
    {"OMPI_MCA_btl_tcp_if_include MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE HYDRA_IFACE I_MPI_HYDRA_IFACE",
     "TUTTI_INTERFACES"},
    {"OMPI_MCA_btl_tcp_if_exclude", "TUTTI_INTERFACES", excluded},
    {"MPIR_CVAR_CH3_PORT_RANGE MPICH_PORT_RANGE I_MPI_PORT_RANGE", "TUTTI_PORTS", from_port_range},
    {"OMPI_MCA_btl", "TUTTI_TRANSPORTS", from_btl_list},
    {"OMPI_MCA_btl_vader_single_copy_mechanism OMPI_MCA_btl_sm_single_copy_mechanism MPIR_CVAR_CH4_CMA_ENABLE",
     "TUTTI_SINGLE_COPY", off_if_none},
    {"MPIR_CVAR_CH4_COMM_CONNECT_TIMEOUT MPIR_CVAR_CH3_COMM_CONNECT_TIMEOUT", "TUTTI_ACCEPT_TIMEOUT", if_positive},
    {"OMPI_MCA_plm_rsh_agent OMPI_MCA_plm_ssh_agent", "TUTTI_LAUNCH_AGENT", first_agent},
    {"HYDRA_LAUNCHER_EXEC I_MPI_HYDRA_BOOTSTRAP_EXEC", "TUTTI_LAUNCH_AGENT"},
};

struct Refusal {
  std::string_view names;
  std::string_view harmless;  // values that ask for what holds here; "off" stands for every denial
  bool places_ranks;
  std::string_view advice;
};

constexpr Refusal kRefusals[] = {
    {"I_MPI_PIN_ORDER", "compact bunch", true, "Use --map-by socket, with :PE=N."},
    {"I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", "", true, "Name the others with --cpu-set."},
    {"OMPI_MCA_rmaps_ppr_pattern", "", true, "Use --map-by ppr:N:LEVEL."},
    {"OMPI_MCA_rmaps", "round_robin ppr seq rank_file", true, "Use --map-by."},
    {"OMPI_MCA_hwloc_base_mem_alloc_policy", "off", false, "Use -membind."},
    {"OMPI_MCA_orte_allowed_exit_without_sync OMPI_MCA_prte_allowed_exit_without_sync "
     "PRTE_MCA_prte_allowed_exit_without_sync",
     "off", false, "Every rank must call MPI_Finalize, unless you give --with-ft ulfm."},
    {"I_MPI_JOB_TIMEOUT_SIGNAL I_MPI_JOB_ABORT_SIGNAL MPIEXEC_TIMEOUT_SIGNAL", "9 15", false,
     "A job is ended with SIGTERM, and then SIGKILL."},
};

std::string_view value_of(const os::Environment& given, std::string_view name) {
  return trim(given.get(name).value_or(os::variable(std::string{name}.c_str())));
}

// Open MPI gives the range as its start and its length.
std::string open_mpi_ports(const os::Environment& given) {
  const std::int64_t first = parse_integer(peer_value(given, "OMPI_MCA_btl_tcp_port_min_v4")).value_or(0);
  const std::int64_t count = parse_integer(peer_value(given, "OMPI_MCA_btl_tcp_port_range_v4")).value_or(kLastPort);
  if (first < 1 || first > kLastPort || count < 1) return "";
  return fmt::format("{}-{}", first, first + std::min(count - 1, kLastPort - first));
}

}  // namespace

std::string_view first_set(const os::Environment& given, std::string_view names) {
  for (const std::string_view name : split(names, " ")) {
    if (!value_of(given, name).empty()) return name;
  }
  return {};
}

std::string peer_value(const os::Environment& given, std::string_view names) {
  return std::string{value_of(given, first_set(given, names))};
}

bool is_denial(std::string_view value) {
  return std::ranges::count(split("none 0 off no false disable", " "), lower_case(value)) > 0;
}

void refuse_peer_variables(const os::Environment& given, bool options_place_ranks) {
  for (const auto& [names, harmless, places_ranks, advice] : kRefusals) {
    if (places_ranks && options_place_ranks) continue;
    for (const std::string_view name : split(names, " ")) {
      const std::string_view value = value_of(given, name);
      if (value.empty() || std::ranges::count(split(harmless, " "), is_denial(value) ? "off" : lower_case(value)) > 0) {
        continue;
      }
      fail(ErrorClass::arg, "{}={} would change the job, but Tutti cannot obey it. Unset it. {}", name,
           printable(value), advice);
    }
  }
}

void adopt_peer_settings(os::Environment& given) {
  const auto adopt = [&](std::string_view name, const std::string& value) {
    if (!value.empty() && peer_value(given, name).empty()) given.set(name, value);
  };
  for (const auto& [theirs, ours, translate] : kEquivalents) adopt(ours, translate(peer_value(given, theirs)));
  adopt("TUTTI_PORTS", open_mpi_ports(given));
}

}  // namespace tutti::launcher
