#include "launcher/options/options.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.hpp"
#include "base/report.hpp"
#include "base/text.hpp"
#include "launcher/options/option_files.hpp"
#include "launcher/options/peer_settings.hpp"
#include "launcher/options/placement_options.hpp"
#include "os/files.hpp"

namespace tutti::launcher {
namespace {

constexpr std::string_view kRankTag = "[%r] ";

// Whether the file is one to run. Its mode does not tell, since some file systems make every file executable.
bool holds_program(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return false;
  const std::string start = os::read_file(path, 4).value_or("");
  return start.starts_with("#!") || start == "\177ELF";
}

// `word` is NAME=VALUE, or the NAME of one of our own variables.
void export_to(std::vector<std::string>& entries, const std::string& word) {
  if (word.find('=') != std::string::npos) return entries.push_back(word);
  if (const char* own = std::getenv(word.c_str())) entries.push_back(word + '=' + own);
}

// The words that are left, and what the others have said.
struct Parser {
  std::deque<std::string> words;
  std::string option;  // the one being read, as it was written
  Options options;
  wire::Program program;
  std::string directory;  // the default for every program
  PlacementWords placement;
  std::vector<std::string> exports;  // for the job
  std::vector<std::string> tune_files;
  std::set<std::size_t> inherit_all;  // the programs with -envall
  std::vector<std::string> listed;    // from -configfile, to be read after the options that follow it
  int files_read = 0;
  bool is_dry_run = false;

  std::string value() {
    if (words.empty()) fail(ErrorClass::arg, "{} needs a value. mpiexec --help lists the options.", option);
    std::string word = std::move(words.front());
    words.pop_front();
    return word;
  }

  int count(int least = 1) { return parse_count(value(), option, least); }
  void set(std::string_view name, std::string_view text) { exports.push_back(fmt::format("{}={}", name, text)); }
  std::string path() { return os::join_path(os::current_directory(), value()); }

  // "NAME VALUE" or "NAME=VALUE".
  std::string assignment() {
    const std::string name = value();
    if (name.empty() || name.front() == '=') fail(ErrorClass::arg, "{} needs a variable's name.", option);
    return name.find('=') == std::string::npos ? name + '=' + value() : name;
  }

  std::vector<std::string> list() {
    const std::string text = value();
    const std::vector<std::string_view> items = split(text, ", ");
    return {items.begin(), items.end()};
  }

  void append_list(std::vector<std::string>& to) { std::ranges::copy(list(), std::back_inserter(to)); }

  void export_list(std::vector<std::string>& entries) {
    for (const std::string& name : list()) export_to(entries, name);
  }

  // A file that will be overwritten.
  std::string output_file() {
    std::string file = value();
    if (holds_program(file)) {
      fail(ErrorClass::arg, "{} would overwrite the program {}. It takes the name of a file to write.", option, file);
    }
    return file;
  }

  std::string folder() { return os::join_path(os::current_directory(), output_file()); }

  std::string seed() {
    std::string text = value();
    if (parse_integer(text).value_or(-1) < 0)
      fail(ErrorClass::arg, "{} takes a whole number from 0 up, not '{}'.", option, text);
    return text;
  }

  // Intel's -trace and Hydra's -profile take no value, so in their spelling the next word may be the command's.
  std::string report_file() {
    const std::string file = output_file();
    const std::string search_path = fmt::format("{}:.", os::variable("PATH"));
    const auto command = os::find_executable(file, search_path);
    if (!option.starts_with("--") && (file.starts_with('-') || (command && access(command->c_str(), X_OK) == 0))) {
      fail(ErrorClass::arg, "Here {0} takes the name of a file to write, which '{1}' is not. Give -{0} FILE.", option,
           file);
    }
    return os::join_path(os::current_directory(), file);
  }

  void ignore(std::string_view part = {}) const {
    report(fmt::format("{}{}{} does nothing here", option, part.empty() ? "" : " ", printable(part)));
  }

  [[noreturn]] void refuse(std::string_view advice) const {
    fail(ErrorClass::arg, "{} would change the job, but Tutti cannot obey it. {}", option, advice);
  }

  // `harmless` are the values that ask for what holds here.
  void refuse_unless(std::string_view harmless, std::string_view advice) {
    if (std::ranges::count(split(harmless, " "), lower_case(value())) == 0) refuse(advice);
  }

  void choose_display() {
    for (const std::string& item : list()) {
      const std::string word = lower_case(item);
      if (word.starts_with("bind") || word.starts_with("map")) {
        options.binding.report = true;
      } else {
        ignore(item);
      }
    }
  }

  void choose_input() {
    const std::string rank = value();
    options.input_to_all = lower_case(rank) == "all";
    options.input_rank = options.input_to_all || lower_case(rank) == "none" ? -1 : parse_count(rank, option, 0);
  }

  void choose_runtime_options() {
    for (const std::string& item : list()) {
      const std::string word = lower_case(item);
      const std::string name = word.substr(0, word.find('='));
      const bool is_on = !is_denial(word.substr(word.find('=') + 1));
      if (name == "error-nonzero-status" || name == "abort-nonzero-status") {
        options.outlives_failed_commands = !is_on;
      } else if (name == "recoverable" || name == "continuous") {
        options.survive_faults = is_on;
      } else if (name == "donotlaunch") {
        is_dry_run = is_on;
      } else {
        refuse("It takes error-nonzero-status, recoverable, continuous and donotlaunch; and see --timeout.");
      }
    }
  }

  // In Open MPI's layout.
  void write_output_under(std::string_view folder) {
    options.output.output_file = literal_pattern(folder) + "/1/rank.%r/stdout";
    options.output.errors_file = literal_pattern(folder) + "/1/rank.%r/stderr";
  }

  // Open MPI 5's list of directives, each of which may have qualifiers behind a colon.
  void choose_output() {
    const std::string list = value();
    for (std::string_view directive : split(list, ",")) {
      directive = directive.substr(0, directive.find(':'));
      const std::string word = lower_case(directive);
      const std::string_view path = directive.substr(directive.find('=') + 1);
      if (word.starts_with("tag") || word == "rank") {
        options.output.tag = kRankTag;
      } else if (word.starts_with("time")) {
        options.output.has_time = true;
      } else if (word.starts_with("merge")) {
        options.output.merges_errors = true;
      } else if (word.starts_with("dir")) {
        write_output_under(path);
      } else if (word.starts_with("file")) {
        options.output.output_file = literal_pattern(path) + ".%r.out";
        options.output.errors_file = literal_pattern(path) + ".%r.err";
      } else {
        ignore(directive);
      }
    }
  }

  void choose_fault_tolerance() {
    const std::string kind = lower_case(value());
    options.survive_faults = kind == "ulfm" || kind == "mpi";
    if (!options.survive_faults && kind != "no") fail(ErrorClass::arg, "{} takes ulfm or no, not '{}'.", option, kind);
  }

  void choose_per_host() {
    const std::string word = lower_case(value());
    if (word != "all" && word != "allcores") return void(options.mapping.per_host = parse_count(word, option));
    options.mapping.per_object = 1;
    options.mapping.counted = word == "all" ? host::Level::thread : host::Level::core;
  }

  void choose_cpus() {
    const std::string list = value();
    options.binding.cpus = os::parse_cpu_list(placement.cpu_list = list);
    if (options.binding.cpus.empty()) fail(ErrorClass::arg, "{} takes a list such as 0-3,8, not '{}'.", option, list);
  }

  void choose_agent() {
    const std::string agent = value();
    set("TUTTI_LAUNCH_AGENT", agent == "slurm" ? "srun" : agent == "fork" ? "auto" : agent);
  }

  void read_programs() {
    const std::string file = value();
    if (++files_read > 100) fail(ErrorClass::arg, "{} includes itself.", file);
    if (!listed.empty()) listed.emplace_back(":");
    std::ranges::move(read_config_file(file), std::back_inserter(listed));
  }
};

struct Option {
  std::string_view names;  // each takes one dash or two
  std::string_view usage;  // empty: left out of --help
  std::string_view help;
  void (*read)(Parser&);
};

constexpr Option kOptions[] = {
    // For one program
    {"n np c", "-n N", "start N ranks (default: one for each slot, or CPU)",
     [](Parser& p) { p.program.count = p.count(); }},
    {"H host hosts hostlist", "-H HOST[:SLOTS],...", "run on these hosts",
     [](Parser& p) { p.program.hosts += p.value() + ','; }},
    {"f hostfile machinefile machine default-hostfile", "-f, --hostfile FILE", "run on the hosts in FILE",
     [](Parser& p) { p.program.hostfile = p.value(); }},
    {"wdir wd", "-wdir DIR", "run in DIR", [](Parser& p) { p.program.directory = p.path(); }},
    {"path", "-path DIR", "look for the program in DIR first", [](Parser& p) { p.program.search_path = p.path(); }},
    {"env", "-env NAME VALUE", "set a variable for this program",
     [](Parser& p) { p.program.environment.push_back(p.assignment()); }},
    {"x", "-x NAME[=VALUE]", "the same after a colon; before the first, for every program",
     [](Parser& p) { export_to(p.options.programs.empty() ? p.exports : p.program.environment, p.value()); }},
    {"envlist", "", "",
     [](Parser& p) { p.export_list(p.options.programs.empty() ? p.exports : p.program.environment); }},
    {"envnone", "", "", [](Parser& p) { p.program.withheld.emplace_back("*"); }},
    {"envexcl", "", "", [](Parser& p) { p.append_list(p.program.withheld); }},
    {"envall", "", "", [](Parser& p) { p.inherit_all.insert(p.options.programs.size()); }},
    {"initial-errhandler", "-initial-errhandler H", "start with this error handler, such as mpi_errors_return",
     [](Parser& p) { p.program.environment.push_back("TUTTI_INITIAL_ERRHANDLER=" + p.value()); }},
    {"memory-alloc-kinds", "", "",
     [](Parser& p) { p.program.environment.push_back("TUTTI_MEMORY_ALLOC_KINDS=" + p.value()); }},

    // For the job
    {"genv", "-genv NAME VALUE", "set a variable for every program",
     [](Parser& p) { p.exports.push_back(p.assignment()); }},
    {"genvlist", "", "", [](Parser& p) { p.export_list(p.exports); }},
    {"genvnone", "-genvnone", "do not pass on mpiexec's own variables",
     [](Parser& p) { p.options.withheld.emplace_back("*"); }},
    {"genvexcl", "-genvexcl NAME,...", "do not pass on these", [](Parser& p) { p.append_list(p.options.withheld); }},
    {"genvall", "", "", [](Parser& p) { std::erase(p.options.withheld, "*"); }},
    {"tune am", "", "", [](Parser& p) { p.append_list(p.tune_files); }},
    {"gwdir", "", "", [](Parser& p) { p.directory = p.path(); }},
    {"ppn N npernode perhost", "-ppn, -N N", "put N ranks on each host", [](Parser& p) { p.choose_per_host(); }},
    {"pernode", "", "", [](Parser& p) { p.options.mapping.per_host = 1; }},
    {"npersocket", "", "", [](Parser& p) { p.placement.map_by = fmt::format("ppr:{}:socket", p.count()); }},
    {"map-by", "--map-by HOW", "slot, node, socket, numa, ppr:N:node, ...; :PE=N gives a rank N cores",
     [](Parser& p) { p.placement.map_by = p.value(); }},
    {"bynode rr", "", "", [](Parser& p) { p.options.mapping.by_host = true; }},
    {"bind-to", "--bind-to LEVEL", "none, hwthread, core, l3cache, numa or socket (default: an equal share)",
     [](Parser& p) { p.placement.bind_to = p.value(); }},
    {"bind-to-core", "", "", [](Parser& p) { p.placement.bind_to = "core"; }},
    {"bind-to-socket", "", "", [](Parser& p) { p.placement.bind_to = "socket"; }},
    {"bind-to-none", "", "", [](Parser& p) { p.placement.bind_to = "none"; }},
    {"bysocket", "", "", [](Parser& p) { p.placement.map_by = "socket"; }},
    {"cpus-per-proc cpus-per-rank", "", "", [](Parser& p) { p.placement.cpus_per_rank = p.count(); }},
    {"bycore", "", "", [](Parser& p) { p.placement.map_by = "core"; }},
    {"rankfile rf", "--rankfile FILE", "place each rank as FILE says",
     [](Parser& p) { p.placement.rank_file = p.value(); }},
    {"nolocal", "", "", [](Parser& p) { p.options.mapping.avoids_this_host = true; }},
    {"oversubscribe", "", "", [](Parser& p) { p.placement.oversubscribes = true; }},
    {"membind", "-membind POLICY", "interleave, interleave:NODES or bind:NODES",
     [](Parser& p) { apply_memory_policy(p.value(), p.options.binding); }},
    {"dry-run do-not-launch", "--dry-run", "draw where the ranks would run, and start nothing",
     [](Parser& p) { p.is_dry_run = true; }},
    {"rank-by", "--rank-by HOW", "number the places by node, slot, fill or a level in turn",
     [](Parser& p) { p.placement.rank_by = p.value(); }},
    {"use-hwthread-cpus", "", "", [](Parser& p) { p.placement.counts_threads = true; }},
    {"nooversubscribe", "", "", [](Parser& p) { p.options.mapping.within_slots = true; }},
    {"cpu-set cpu-list", "--cpu-set LIST", "use only these CPUs, such as 0-3,8", [](Parser& p) { p.choose_cpus(); }},
    {"gpus-per-rank gpus-per-proc", "--gpus-per-rank N", "show each rank only its N nearest GPUs",
     [](Parser& p) { p.options.binding.gpus_per_rank = p.count(); }},
    {"report-bindings display-map print-rank-map", "--report-bindings", "print each rank's CPUs and GPUs",
     [](Parser& p) { p.options.binding.report = true; }},
    {"display", "", "", [](Parser& p) { p.choose_display(); }},
    {"stdin s", "--stdin RANK", "who reads standard input: a rank (default 0), all or none",
     [](Parser& p) { p.choose_input(); }},
    {"tag-output l prepend-rank", "-l, --tag-output", "start each line of output with its rank",
     [](Parser& p) { p.options.output.tag = kRankTag; }},
    {"timestamp-output", "--timestamp-output", "start each line of output with the time",
     [](Parser& p) { p.options.output.has_time = true; }},
    {"prepend-pattern", "", "", [](Parser& p) { p.options.output.tag = p.value(); }},
    {"outfile-pattern", "-outfile-pattern FILE", "write output to FILE, with the rank for %r and the host for %h",
     [](Parser& p) { p.options.output.output_file = p.output_file(); }},
    {"errfile-pattern", "-errfile-pattern FILE", "the same for standard error",
     [](Parser& p) { p.options.output.errors_file = p.output_file(); }},
    {"output-filename", "", "", [](Parser& p) { p.write_output_under(p.value()); }},
    {"output", "", "", [](Parser& p) { p.choose_output(); }},
    {"merge-stderr-to-stdout", "", "", [](Parser& p) { p.options.output.merges_errors = true; }},
    {"timeout", "--timeout SECONDS", "end the job after this long (also MPIEXEC_TIMEOUT)",
     [](Parser& p) { p.options.timeout_seconds = p.count(0); }},
    {"usize", "-usize N", "the value of MPI_UNIVERSE_SIZE (default: the slots)",
     [](Parser& p) { p.options.universe_size = p.count(); }},
    {"configfile app", "-configfile FILE", "read programs from FILE, one on each line",
     [](Parser& p) { p.read_programs(); }},
    {"launcher bootstrap launcher-exec bootstrap-exec", "", "", [](Parser& p) { p.choose_agent(); }},
    {"iface", "", "", [](Parser& p) { p.set("TUTTI_INTERFACES", p.value()); }},
    {"mca gmca omca prtemca pmixmca", "", "", [](Parser& p) { p.exports.push_back("OMPI_MCA_" + p.assignment()); }},

    // Finding bugs
    {"check", "--check", "look for misuse of MPI that happens to work", [](Parser& p) { p.set("TUTTI_CHECK", "on"); }},
    {"shake", "--shake SEED", "pick at random among the behaviours that MPI allows",
     [](Parser& p) { p.set("TUTTI_SHAKE", p.seed()); }},
    {"record", "--record DIR", "save what was left to chance", [](Parser& p) { p.set("TUTTI_RECORD", p.folder()); }},
    {"replay", "--replay DIR", "repeat a recorded run", [](Parser& p) { p.set("TUTTI_REPLAY", p.folder()); }},
    {"profile", "--profile FILE", "write a profile as a web page",
     [](Parser& p) { p.set("TUTTI_PROFILE", p.report_file()); }},
    {"trace", "--trace FILE", "write a timeline for Perfetto",
     [](Parser& p) { p.set("TUTTI_TRACE", p.report_file()); }},
    {"report-transports", "--report-transports", "print which transports are used",
     [](Parser& p) { p.set("TUTTI_REPORT_TRANSPORTS", "on"); }},
    {"with-ft", "--with-ft ulfm", "let the job go on when a rank or host dies",
     [](Parser& p) { p.choose_fault_tolerance(); }},
    {"runtime-options", "", "", [](Parser& p) { p.choose_runtime_options(); }},
    {"gdb", "--gdb RANK", "run that rank under gdb, on the terminal",
     [](Parser& p) { p.options.input_rank = p.options.debugged_rank = p.count(0); }},
    {"disable-auto-cleanup enable-recovery continuous", "", "", [](Parser& p) { p.options.survive_faults = true; }},

    {"version V", "--version", "print the version", [](Parser& p) { p.options.request = Options::Request::version; }},
    {"help h", "-h, --help", "print this text", [](Parser& p) { p.options.request = Options::Request::help; }},

    // Other launchers' options that ask for what always holds here, or tune what does not exist.
    {"allow-run-as-root byslot q quiet noprefix disable-x ordered-output report-state-on-timeout "
     "enable-hostname-propagation disable-hostname-propagation fwd-mpirun-port",
     "", "", [](Parser&) {}},
    {"prefix demux pmi tmpdir topolib", "", "", [](Parser& p) { p.value(); }},
    // Those that leave the job as it is, but whose effect somebody would miss.
    {"v verbose display-allocation get-stack-traces print-all-exitcodes show-progress", "", "",
     [](Parser& p) { p.ignore(); }},
    {"stream-buffering ompi-server nameserver", "", "", [](Parser& p) { p.ignore(p.value()); }},
    // Those that are not built.
    {"rmk", "", "", [](Parser& p) { p.refuse_unless("slurm pbs lsf", "Name the hosts with -H or -f."); }},
    {"arch", "", "", [](Parser& p) { p.refuse("Name the hosts with -H or -f."); }},
    {"soft", "", "", [](Parser& p) { p.refuse("Give the number of ranks with -n."); }},
    {"enable-x", "", "", [](Parser& p) { p.refuse("Pass a display that the hosts can reach with -x DISPLAY."); }},
};

const Option& find_option(std::string_view name, const std::string& as_written) {
  std::vector<std::string_view> known;
  for (const Option& option : kOptions) {
    for (const std::string_view spelling : split(option.names, " ")) {
      if (spelling == name) return option;
      known.push_back(spelling);
    }
  }
  const auto nearest = name.size() > 2 ? nearest_word(name, known) : std::nullopt;
  fail(ErrorClass::arg, "There is no option {}. {}", as_written,
       nearest ? fmt::format("Did you mean --{}?", *nearest) : "mpiexec --help lists them.");
}

void read_option(Parser& parser) {
  const std::string word = parser.value();
  const std::size_t equals = word.find('=');
  parser.option = word.substr(0, equals);
  const Option& option = find_option(parser.option.substr(word.starts_with("--") ? 2 : 1), parser.option);
  const std::size_t words_after = parser.words.size();
  if (equals != std::string::npos) parser.words.push_front(word.substr(equals + 1));
  option.read(parser);
  if (equals != std::string::npos && parser.words.size() > words_after) {
    fail(ErrorClass::arg, "{} takes no value.", parser.option);
  }
}

void read_options(Parser& parser) {
  auto& words = parser.words;
  while (true) {
    while (!words.empty() && words.front().starts_with('-') && words.front() != "--") read_option(parser);
    if (parser.listed.empty()) return;
    words.insert(words.begin(), parser.listed.begin(), parser.listed.end());
    parser.listed.clear();
  }
}

void read_program(Parser& parser) {
  read_options(parser);
  auto& words = parser.words;
  if (parser.options.request != Options::Request::run) return words.clear();
  if (!words.empty() && words.front() == "--") words.pop_front();
  while (!words.empty() && words.front() != ":") parser.program.arguments.push_back(parser.value());
  if (parser.program.arguments.empty()) {
    fail(ErrorClass::arg, "There is no program to run. Try mpiexec -n 4 ./program, or mpiexec --help.");
  }
  if (!words.empty()) words.pop_front();
  parser.options.programs.push_back(std::exchange(parser.program, {}));
}

// The command line wins over tune files, and those over mca_base_env_list.
void gather_environment(Parser& parser) {
  os::Environment& environment = parser.options.environment;
  const auto add_beneath = [&](const auto& words) {
    std::vector<std::string> entries;
    for (const auto& word : words) export_to(entries, std::string{word});
    parser.exports.insert(parser.exports.begin(), entries.begin(), entries.end());
    environment.set_all(parser.exports);
  };
  environment.set_all(parser.exports);
  const std::string files = peer_value(environment, "OMPI_MCA_mca_base_envar_file_prefix");
  for (const std::string_view file : split(files, ",")) parser.tune_files.emplace_back(file);
  for (const std::string& file : parser.tune_files) add_beneath(read_tune_file(file));
  const std::string list = peer_value(environment, "OMPI_MCA_mca_base_env_list");
  add_beneath(split(list, ";"));
  adopt_peer_settings(environment);
}

// Reads other launchers' variables as the options that they stand for, where the command line is silent.
// Returns the names of those that place ranks.
std::string adopt_peer_options(Parser& parser) {
  Options& options = parser.options;
  PlacementWords& placement = parser.placement;
  const os::Environment& given = options.environment;
  const bool is_mapped = !placement.map_by.empty() || options.mapping.per_host > 0 || options.mapping.by_host;
  const bool has_width = placement.cpus_per_rank > 0 || lower_case(placement.map_by).find("pe=") != std::string::npos;
  const bool is_placed = !placement.bind_to.empty() || !placement.map_by.empty() || has_width;
  for (const wire::Program& program : options.programs) {
    os::Environment own = given;
    own.set_all(program.environment);
    refuse_peer_variables(own, is_placed);
  }

  std::string adopted;
  const auto adopt = [&](bool is_silent, std::string_view option, std::string_view names) {
    if (!is_silent || first_set(given, names).empty()) return;
    parser.option = first_set(given, names);
    parser.words = {peer_value(given, names)};
    find_option(option, {}).read(parser);
    if (option.ends_with("-by") || option == "bind-to") adopted += ' ' + parser.option;
  };
  const auto is_on = [&](std::string_view names) {
    return !first_set(given, names).empty() && !is_denial(peer_value(given, names));
  };
  const bool is_bound = !placement.bind_to.empty() || has_width;
  adopt(!is_bound, "bind-to",
        "OMPI_MCA_hwloc_base_binding_policy OMPI_MCA_hwloc_default_binding_policy "
        "PRTE_MCA_hwloc_default_binding_policy HYDRA_BINDING");
  if (!is_placed && placement.bind_to.empty()) {
    placement.bind_to = is_denial(peer_value(given, "I_MPI_PIN")) ? "none" : intel_binding(given);
    if (!placement.bind_to.empty())
      adopted += fmt::format(" {}", first_set(given, "I_MPI_PIN_DOMAIN I_MPI_PIN_PROCESSOR_LIST"));
  }
  adopt(placement.rank_file.empty() && !is_mapped, "rankfile", "OMPI_MCA_rmaps_rank_file_path OMPI_MCA_orte_rankfile");
  adopt(!is_mapped, "npernode", "OMPI_MCA_rmaps_base_n_pernode");
  adopt(!is_mapped, "npersocket", "OMPI_MCA_rmaps_base_n_persocket");
  adopt(!has_width, "cpus-per-proc", "OMPI_MCA_rmaps_base_cpus_per_proc OMPI_MCA_rmaps_base_cpus_per_rank");
  adopt(options.binding.memory_policy == 0, "membind", "HYDRA_MEMBIND");
  adopt(true, "runtime-options", "OMPI_MCA_prte_default_runtime_options PRTE_MCA_prte_default_runtime_options");
  if (!is_mapped && peer_value(given, "OMPI_MCA_rmaps") == "seq") placement.map_by = "seq";
  if (!is_mapped && is_on("OMPI_MCA_rmaps_base_pernode")) options.mapping.per_host = 1;
  options.mapping.by_host |= !is_mapped && is_on("OMPI_MCA_rmaps_base_bynode");
  options.mapping.avoids_this_host |= is_on("OMPI_MCA_rmaps_base_no_schedule_local");
  placement.oversubscribes |= is_on("OMPI_MCA_rmaps_base_oversubscribe");
  options.outlives_failed_commands |=
      is_denial(peer_value(given,
                           "OMPI_MCA_orte_abort_on_non_zero_status OMPI_MCA_prte_abort_on_non_zero_status "
                           "PRTE_MCA_prte_abort_on_non_zero_status "
                           "OMPI_MCA_state_base_error_non_zero_exit PRTE_MCA_state_base_error_non_zero_exit"));
  adopt(!is_mapped, "map-by",
        "OMPI_MCA_rmaps_base_mapping_policy OMPI_MCA_rmaps_default_mapping_policy "
        "PRTE_MCA_rmaps_default_mapping_policy HYDRA_MAPPING");
  adopt(placement.rank_by.empty(), "rank-by",
        "OMPI_MCA_rmaps_base_ranking_policy OMPI_MCA_rmaps_default_ranking_policy "
        "PRTE_MCA_rmaps_default_ranking_policy");
  // Intel MPI leaves this to a batch system.
  adopt(!is_mapped && first_set(given, "SLURM_JOB_ID PBS_NODEFILE LSB_DJOB_HOSTFILE").empty(), "ppn", "I_MPI_PERHOST");
  adopt(options.binding.cpus.empty(), "cpu-set",
        "OMPI_MCA_hwloc_base_cpu_set OMPI_MCA_hwloc_base_cpu_list OMPI_MCA_hwloc_default_cpu_list "
        "PRTE_MCA_hwloc_default_cpu_list");
  adopt(options.timeout_seconds == 0, "timeout", "I_MPI_JOB_TIMEOUT I_MPI_MPIEXEC_TIMEOUT");
  options.mapping.within_slots |= is_on("OMPI_MCA_rmaps_base_no_oversubscribe");
  placement.counts_threads |= is_on("OMPI_MCA_hwloc_base_use_hwthreads_as_cpus");
  options.survive_faults |= is_on("OMPI_MCA_mpi_ft_enable OMPI_MCA_orte_enable_recovery I_MPI_FAULT_CONTINUE");
  if (lower_case(peer_value(given, "HYDRA_ENV")) == "none") options.withheld.emplace_back("*");
  if (std::string& hostfile = options.programs.front().hostfile; hostfile.empty()) {
    hostfile = peer_value(given,
                          "HYDRA_HOST_FILE I_MPI_HYDRA_HOST_FILE OMPI_MCA_orte_default_hostfile "
                          "OMPI_MCA_prte_default_hostfile PRTE_MCA_prte_default_hostfile");
  }
  return adopted;
}

}  // namespace

Options parse_options(std::vector<std::string> words) {
  Parser parser{.words = {std::make_move_iterator(words.begin()), std::make_move_iterator(words.end())}};
  Options& options = parser.options;
  if (const std::string_view seconds = os::variable("MPIEXEC_TIMEOUT"); !trim(seconds).empty()) {
    options.timeout_seconds = std::max(0, parse_count(seconds, "MPIEXEC_TIMEOUT", -1));
  }
  if (const std::string_view size = os::variable("MPIEXEC_UNIVERSE_SIZE"); !trim(size).empty()) {
    options.universe_size = parse_count(size, "MPIEXEC_UNIVERSE_SIZE", 1);
  }
  do {
    read_program(parser);
  } while (!parser.words.empty());
  if (options.request != Options::Request::run) return std::move(options);

  gather_environment(parser);
  const std::string adopted = adopt_peer_options(parser);
  if (parser.is_dry_run) options.request = Options::Request::dry_run;
  const std::string here = os::current_directory();
  for (std::size_t place = 0; place < options.programs.size(); ++place) {
    wire::Program& program = options.programs[place];
    if (program.directory.empty()) program.directory = parser.directory.empty() ? here : parser.directory;
    program.fallback_directory = here;
    if (!parser.inherit_all.contains(place)) std::ranges::copy(options.withheld, std::back_inserter(program.withheld));
  }
  try {
    apply_placement(parser.placement, options);
  } catch (const Error& error) {
    fail(error.kind, "{}{}{}", error.detail, adopted.empty() ? "" : "\nThese variables stand for options:", adopted);
  }
  return std::move(options);
}

std::vector<Host> take_job_hosts(Options& options) {
  std::vector<Host> hosts;
  if (!options.programs.empty()) {
    wire::Program& first = options.programs.front();
    hosts = hosts_of(first);
    first.hosts = first.hostfile = "";
  }
  if (hosts.empty()) hosts = allocated_hosts();
  if (!hosts.empty()) return hosts;
  const Binding& binding = options.binding;
  const os::CpuList usable = usable_cpus(binding);
  auto slots = static_cast<int>(usable.size());
  if (!is_host_made_up()) slots = os::cpus_within_quota(slots);
  if (!binding.may_overlap)
    slots = static_cast<int>(host_map().within(usable).objects(binding.level).size()) / binding.width;
  if (binding.mode == Binding::Mode::listed && binding.places_are_slots)
    slots = static_cast<int>(binding.places.size());
  return {{os::host_name(), std::max(slots, 1)}};
}

std::string usage() {
  std::string text =
      "Usage: mpiexec [OPTION]... PROGRAM [ARGUMENT]... [: [OPTION]... PROGRAM [ARGUMENT]...]...\n"
      "Runs MPI and OpenSHMEM programs, built with Tutti or for Open MPI or MPICH.\n\n";
  for (const Option& option : kOptions) {
    if (!option.usage.empty()) text += fmt::format("  {:<23}{}\n", option.usage, option.help);
  }
  return text +
         "\nOptions take one dash or two. Open MPI's and MPICH's common spellings work too.\n"
         "The exit status is that of the first rank to fail. tutti-info lists the TUTTI_* settings.\n";
}

}  // namespace tutti::launcher
