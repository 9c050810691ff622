#include "os/source_lines.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <link.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "base/immortal.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/library.hpp"

namespace tutti::os {
namespace {

// Without its parameters, which can fill a screen.
std::string readable_name(std::string_view symbol) {
  std::string name{symbol.substr(0, symbol.find('@'))};
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> full{abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), free};
  if (!full) return name;
  const std::string_view text{full.get()};
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  const std::size_t anonymous = text.rfind(kAnonymous, text.find_last_of(':'));
  return std::string{text.substr(0, text.find('(', anonymous == text.npos ? 0 : anonymous + 1))};
}

// What lies at each address.
template <class Value>
class AddressMap {
 public:
  // Of several that begin at one address, the first with the highest priority counts.
  void add(Dwarf_Addr begin, Dwarf_Addr end, Value value, int priority = 0) {
    if (begin >= end) return;
    Entry& entry = by_begin_[begin];
    if (priority > entry.priority) entry = {end, value, priority};
  }

  // Null if nothing does.
  Value find(Dwarf_Addr address) const {
    const auto next = by_begin_.upper_bound(address);
    if (next == by_begin_.begin()) return nullptr;
    const Entry& entry = std::prev(next)->second;
    return address < entry.end ? entry.value : nullptr;
  }

 private:
  struct Entry {
    Dwarf_Addr end = 0;
    Value value = nullptr;
    int priority = -1;
  };

  std::map<Dwarf_Addr, Entry> by_begin_;
};

// One file's functions and compilation units. libdw's own searches will not do: for each address it reads every
// symbol, a millisecond in a large library, and it finds a unit only by an index that Clang does not write.
class CodeFile {
 public:
  CodeFile(const Library& libdw, const Dwfl_Callbacks& callbacks, const std::string& path)
      : libdw_{libdw}, session_{TUTTI_FIND(libdw, dwfl_begin)(&callbacks)} {
    Dwfl_Module* module = TUTTI_FIND(libdw_, dwfl_report_elf)(session_, path.c_str(), path.c_str(), -1, 0, true);
    TUTTI_FIND(libdw_, dwfl_report_end)(session_, nullptr, nullptr);
    if (!module) return;
    list_functions(module);
    list_units(module);
  }

  SourceLine look_up(Dwarf_Addr address) const {
    const char* symbol = functions_.find(address);
    return {symbol ? readable_name(symbol) : "", find_line(address - bias_)};
  }

 private:
  void list_functions(Dwfl_Module* module) {
    const auto read_symbol = TUTTI_FIND(libdw_, dwfl_module_getsym_info);
    const int count = TUTTI_FIND(libdw_, dwfl_module_getsymtab)(module);
    for (int index = 1; index < count; ++index) {
      GElf_Sym symbol{};
      GElf_Addr begin = 0;
      const char* name = read_symbol(module, index, &symbol, &begin, nullptr, nullptr, nullptr);
      const int type = GELF_ST_TYPE(symbol.st_info);
      if (!name || symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC)) continue;
      // A function is best known by the name that it exports.
      const int binding = GELF_ST_BIND(symbol.st_info);
      functions_.add(begin, begin + symbol.st_size, name, binding == STB_GLOBAL ? 2 : binding == STB_WEAK ? 1 : 0);
    }
  }

  void list_units(Dwfl_Module* module) {
    const auto next_unit = TUTTI_FIND(libdw_, dwfl_module_nextcu);
    const auto next_range = TUTTI_FIND(libdw_, dwarf_ranges);
    for (Dwarf_Die* unit = nullptr; (unit = next_unit(module, unit, &bias_));) {
      Dwarf_Addr base = 0;
      Dwarf_Addr begin = 0;
      Dwarf_Addr end = 0;
      for (std::ptrdiff_t at = 0; (at = next_range(unit, at, &base, &begin, &end)) > 0;) units_.add(begin, end, unit);
    }
  }

  std::string find_line(Dwarf_Addr address) const {
    Dwarf_Die* unit = units_.find(address);
    if (!unit) return {};
    Dwarf_Line* row = TUTTI_FIND(libdw_, dwarf_getsrc_die)(unit, address);
    const char* path = TUTTI_FIND(libdw_, dwarf_linesrc)(row, nullptr, nullptr);
    int number = 0;
    TUTTI_FIND(libdw_, dwarf_lineno)(row, &number);
    return path && number > 0 ? fmt::format("{}:{}", base_name(path), number) : "";
  }

  const Library& libdw_;
  Dwfl* session_;  // never ended, since it owns what the maps point to
  AddressMap<const char*> functions_;
  AddressMap<Dwarf_Die*> units_;
  Dwarf_Addr bias_ = 0;  // of the file's addresses over the units'
};

class DebugInfo {
 public:
  SourceLine look_up(const CodePlace& place) {
    return files_.try_emplace(place.file, libdw_, callbacks_, place.file).first->second.look_up(place.offset);
  }

 private:
  Library libdw_{"libdw.so.1"};
  // Separate debug files are sought on this host only; the standard search may wait for a debuginfod server.
  Dwfl_Callbacks callbacks_{.find_debuginfo = TUTTI_FIND(libdw_, dwfl_build_id_find_debuginfo)};
  std::map<std::string, CodeFile> files_;
};

struct ScriptPlaces {
  std::mutex mutex;
  std::set<CodePlace> all;
  std::set<const void*> addresses;
};
Immortal<ScriptPlaces> script_places;

}  // namespace

const void* address_in_script(std::string file, int line) {
  const std::lock_guard hold{script_places->mutex};
  const CodePlace& place = *script_places->all.insert({std::move(file), static_cast<std::uint64_t>(line), true}).first;
  script_places->addresses.insert(&place);
  return &place;
}

// Not dladdr, which also searches the symbols: a millisecond in a large library, for each line that a profile meets.
CodePlace place_of_call(const void* return_address) {
  if (const std::lock_guard hold{script_places->mutex}; script_places->addresses.contains(return_address))
    return *static_cast<const CodePlace*>(return_address);
  CodePlace place{.offset = reinterpret_cast<std::uintptr_t>(return_address) - 1};
  const auto take_if_holder = [](dl_phdr_info* object, std::size_t /*size*/, void* argument) {
    CodePlace& sought = *static_cast<CodePlace*>(argument);
    const std::uint64_t offset = sought.offset - object->dlpi_addr;
    for (const auto& segment : std::span{object->dlpi_phdr, object->dlpi_phnum}) {
      if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
      sought = {*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", offset};
      return 1;
    }
    return 0;
  };
  if (dl_iterate_phdr(take_if_holder, &place) == 0) return {};
  return {real_path(place.file), place.offset};
}

SourceLine look_up(const CodePlace& place) {
  static std::mutex mutex;
  const std::lock_guard hold{mutex};
  try {
    static Immortal<DebugInfo> debug_info;
    return debug_info->look_up(place);
  } catch (const Error&) {
    return {};  // libdw is optional
  }
}

std::string source_line(const CodePlace& place) {
  if (place.file.empty()) return "an unknown place";
  if (place.is_in_script)
    return place.offset == 0 ? place.file : fmt::format("{}:{}", printable(base_name(place.file)), place.offset);
  SourceLine found = look_up(place);
  if (!found.line.empty()) return std::move(found.line);
  const std::string address = fmt::format("{}+{:#x}", base_name(place.file), place.offset);
  return found.function.empty() ? address : fmt::format("{} ({})", found.function, address);
}

std::string source_line(const void* return_address) { return source_line(place_of_call(return_address)); }

}  // namespace tutti::os
