#include "launcher/options.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "base/text.hpp"
#include "launcher/peer_settings.hpp"
#include "launcher/placement_options.hpp"
#include "launcher/plain_text.hpp"
#include "os/files.hpp"

namespace tutti::launcher {
namespace {

constexpr std::string_view kRankTag = "[%r] ";

// The words that are left, and what the others have said.
struct Parser {
  std::deque<std::string> words;
  std::string option;  // the one being read, as it was written
  Options options;
  wire::Program program;
  std::string directory;  // the default for every program
  std::string bind_to;
  std::string map_by;
  std::vector<std::string> listed;  // from -configfile, to be read after the options that follow it
  int files_read = 0;

  std::string value() {
    if (words.empty()) fail(ErrorClass::arg, "{} needs a value. mpiexec --help lists the options.", option);
    std::string word = std::move(words.front());
    words.pop_front();
    return word;
  }

  int count(int least = 1) { return parse_count(value(), option, least); }
  void set(std::string_view name, std::string_view text) { options.environment.set(name, text); }
  std::string path() { return os::join_path(os::current_directory(), value()); }

  // "NAME VALUE" or "NAME=VALUE".
  std::string assignment() {
    const std::string name = value();
    if (name.empty() || name.front() == '=') fail(ErrorClass::arg, "{} needs a variable's name.", option);
    return name.find('=') == std::string::npos ? name + '=' + value() : name;
  }

  void export_variable(const std::string& word) {
    if (word.find('=') != std::string::npos) return options.environment.set_all({word});
    if (const char* own = std::getenv(word.c_str())) set(word, own);
  }

  void export_list() {
    const std::string list = value();
    for (const std::string_view name : split(list, ", ")) export_variable(std::string{name});
  }

  void choose_input() {
    const std::string rank = value();
    options.input_rank = lower_case(rank) == "none" ? -1 : parse_count(rank, option, 0);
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
      if (word.starts_with("tag") || word == "rank") options.output.tag = kRankTag;
      if (word.starts_with("merge")) options.output.merges_errors = true;
      if (word.starts_with("dir")) write_output_under(path);
      if (word.starts_with("file")) {
        options.output.output_file = literal_pattern(path) + ".%r.out";
        options.output.errors_file = literal_pattern(path) + ".%r.err";
      }
    }
  }

  void choose_fault_tolerance() {
    const std::string kind = lower_case(value());
    options.survive_faults = kind == "ulfm" || kind == "mpi";
    if (!options.survive_faults && kind != "no") fail(ErrorClass::arg, "{} takes ulfm or no, not '{}'.", option, kind);
  }

  void choose_cpus() {
    const std::string list = value();
    options.binding.cpus = os::parse_cpu_list(list);
    if (options.binding.cpus.empty()) fail(ErrorClass::arg, "{} takes a list such as 0-3,8, not '{}'.", option, list);
  }

  // The count is kept apart from the level, which a later --bind-to core replaces.
  void choose_cores_per_rank() {
    options.binding.width = count();
    bind_to = "core";
  }

  void choose_agent() {
    const std::string agent = value();
    set("TUTTI_LAUNCH_AGENT", agent == "slurm" ? "srun" : agent == "fork" ? "auto" : agent);
  }

  // Each line of the file is what would stand between two colons.
  void read_programs() {
    const std::string file = value();
    if (++files_read > 100) fail(ErrorClass::arg, "{} includes itself.", file);
    const auto text = os::read_file(file);
    if (!text) fail_with_errno("read " + file, ErrorClass::arg);
    for (const std::string_view line : split(plain_text(*text, file), "\r\n")) {
      const auto line_words = split(line.substr(0, line.find('#')), kBlanks);
      if (!listed.empty() && !line_words.empty()) listed.emplace_back(":");
      listed.insert(listed.end(), line_words.begin(), line_words.end());
    }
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
    {"initial-errhandler", "-initial-errhandler H", "start with this error handler, such as mpi_errors_return",
     [](Parser& p) { p.program.environment.push_back("TUTTI_INITIAL_ERRHANDLER=" + p.value()); }},
    {"memory-alloc-kinds", "", "",
     [](Parser& p) { p.program.environment.push_back("TUTTI_MEMORY_ALLOC_KINDS=" + p.value()); }},

    // For the job
    {"genv", "-genv NAME VALUE", "set a variable for every program",
     [](Parser& p) { p.options.environment.set_all({p.assignment()}); }},
    {"x", "-x NAME[=VALUE]", "the same; the rest of the environment is passed on anyway",
     [](Parser& p) { p.export_variable(p.value()); }},
    {"genvlist envlist", "", "", [](Parser& p) { p.export_list(); }},
    {"gwdir", "", "", [](Parser& p) { p.directory = p.path(); }},
    {"ppn N npernode perhost", "-ppn, -N N", "put N ranks on each host",
     [](Parser& p) { p.options.mapping.per_host = p.count(); }},
    {"pernode", "", "", [](Parser& p) { p.options.mapping.per_host = 1; }},
    {"npersocket", "", "", [](Parser& p) { p.map_by = fmt::format("ppr:{}:socket", p.count()); }},
    {"map-by", "--map-by HOW", "slot, node, socket, numa, ppr:N:node, ...; :PE=N gives a rank N cores",
     [](Parser& p) { p.map_by = p.value(); }},
    {"bynode rr", "", "", [](Parser& p) { p.options.mapping.by_host = true; }},
    {"bind-to", "--bind-to LEVEL", "none, hwthread, core, l3cache, numa or socket (default: an equal share)",
     [](Parser& p) { p.bind_to = p.value(); }},
    {"bind-to-core", "", "", [](Parser& p) { p.bind_to = "core"; }},
    {"bind-to-socket", "", "", [](Parser& p) { p.bind_to = "socket"; }},
    {"bind-to-none", "", "", [](Parser& p) { p.bind_to = "none"; }},
    {"bysocket", "", "", [](Parser& p) { p.map_by = "socket"; }},
    {"cpus-per-proc cpus-per-rank", "", "", [](Parser& p) { p.choose_cores_per_rank(); }},
    {"cpu-set cpu-list", "--cpu-set LIST", "use only these CPUs, such as 0-3,8", [](Parser& p) { p.choose_cpus(); }},
    {"report-bindings", "--report-bindings", "print each rank's CPUs",
     [](Parser& p) { p.options.binding.report = true; }},
    {"display", "", "",
     [](Parser& p) { p.options.binding.report |= lower_case(p.value()).find("bind") != std::string::npos; }},
    {"stdin s", "--stdin RANK", "who reads standard input: a rank (default 0) or none",
     [](Parser& p) { p.choose_input(); }},
    {"tag-output l prepend-rank", "-l, --tag-output", "start each line of output with its rank",
     [](Parser& p) { p.options.output.tag = kRankTag; }},
    {"prepend-pattern", "", "", [](Parser& p) { p.options.output.tag = p.value(); }},
    {"outfile-pattern", "-outfile-pattern FILE", "write output to FILE, with the rank for %r and the host for %h",
     [](Parser& p) { p.options.output.output_file = p.value(); }},
    {"errfile-pattern", "-errfile-pattern FILE", "the same for standard error",
     [](Parser& p) { p.options.output.errors_file = p.value(); }},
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
    {"mca gmca omca prtemca pmixmca", "", "",
     [](Parser& p) { p.options.environment.set_all({"OMPI_MCA_" + p.assignment()}); }},

    // Finding bugs
    {"check", "--check", "look for misuse of MPI that happens to work", [](Parser& p) { p.set("TUTTI_CHECK", "on"); }},
    {"profile", "--profile FILE", "write a profile as a web page", [](Parser& p) { p.set("TUTTI_PROFILE", p.path()); }},
    {"trace", "--trace FILE", "write a timeline for Perfetto", [](Parser& p) { p.set("TUTTI_TRACE", p.path()); }},
    {"report-transports", "--report-transports", "print which transports are used",
     [](Parser& p) { p.set("TUTTI_REPORT_TRANSPORTS", "on"); }},
    {"with-ft", "--with-ft ulfm", "let the job go on when a rank or host dies",
     [](Parser& p) { p.choose_fault_tolerance(); }},
    {"disable-auto-cleanup enable-recovery", "", "", [](Parser& p) { p.options.survive_faults = true; }},

    {"version V", "--version", "print the version", [](Parser& p) { p.options.request = Options::Request::version; }},
    {"help h", "-h, --help", "print this text", [](Parser& p) { p.options.request = Options::Request::help; }},

    // Other launchers' options that ask for what always holds here, or tune what does not exist.
    {"allow-run-as-root oversubscribe nooversubscribe use-hwthread-cpus genvall envall genvnone envnone byslot "
     "bycore q quiet v verbose noprefix enable-x disable-x disable-hostname-propagation ordered-output "
     "display-map display-allocation print-rank-map report-state-on-timeout get-stack-traces "
     "timestamp-output print-all-exitcodes enable-hostname-propagation fwd-mpirun-port show-progress",
     "", "", [](Parser&) {}},
    {"prefix rank-by tune am rmk demux membind arch soft pmi stream-buffering tmpdir runtime-options "
     "genvexcl envexcl topolib ompi-server nameserver",
     "", "", [](Parser& p) { p.value(); }},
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

// What other launchers' variables say, where the command line is silent.
void adopt_peer_defaults(Parser& parser) {
  Options& options = parser.options;
  const std::string exports = peer_value(options.environment, "OMPI_MCA_mca_base_env_list");
  for (const std::string_view word : split(exports, ";")) {
    if (!options.environment.get(word.substr(0, word.find('=')))) parser.export_variable(std::string{word});
  }
  adopt_peer_settings(options.environment);
  if (parser.bind_to.empty() && parser.map_by.empty() && peers_forbid_binding(options.environment))
    parser.bind_to = "none";
  if (options.programs.empty() || !options.programs.front().hostfile.empty()) return;
  options.programs.front().hostfile =
      peer_value(options.environment, "HYDRA_HOST_FILE I_MPI_HYDRA_HOST_FILE OMPI_MCA_orte_default_hostfile");
}

}  // namespace

Options parse_options(std::vector<std::string> words) {
  Parser parser{.words = {std::make_move_iterator(words.begin()), std::make_move_iterator(words.end())}};
  if (const std::string_view seconds = os::variable("MPIEXEC_TIMEOUT"); !trim(seconds).empty()) {
    parser.options.timeout_seconds = std::max(0, parse_count(seconds, "MPIEXEC_TIMEOUT", -1));
  }
  if (const std::string_view size = os::variable("MPIEXEC_UNIVERSE_SIZE"); !trim(size).empty()) {
    parser.options.universe_size = parse_count(size, "MPIEXEC_UNIVERSE_SIZE", 1);
  }
  do {
    read_program(parser);
  } while (!parser.words.empty());

  adopt_peer_defaults(parser);
  const std::string here = os::current_directory();
  for (wire::Program& program : parser.options.programs) {
    if (program.directory.empty()) program.directory = parser.directory.empty() ? here : parser.directory;
    program.fallback_directory = here;
  }
  apply_placement(parser.bind_to, parser.map_by, parser.options);
  return std::move(parser.options);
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
