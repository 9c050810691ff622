#include "tools/python.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/source_lines.hpp"

namespace tutti::tools {
namespace {

template <class Result, class... Arguments>
struct PythonFunction {
  explicit PythonFunction(const char* name)
      : call{reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))} {}
  Result (*call)(Arguments...);
};

// All are in CPython's stable ABI. The last two came with 3.10, when frames began to be made on demand.
struct Interpreter {
  PythonFunction<int> is_initialized{"Py_IsInitialized"};
  PythonFunction<void*> own_thread{"PyGILState_GetThisThreadState"};
  PythonFunction<int> lock{"PyGILState_Ensure"};
  PythonFunction<void, int> unlock{"PyGILState_Release"};
  PythonFunction<void*> frame{"PyEval_GetFrame"};
  PythonFunction<void*, void*, const char*> attribute{"PyObject_GetAttrString"};
  PythonFunction<void, void*> release{"Py_DecRef"};
  PythonFunction<long, void*> number{"PyLong_AsLong"};
  PythonFunction<void*, void*> encode_path{"PyUnicode_EncodeFSDefault"};
  PythonFunction<const char*, void*> bytes{"PyBytes_AsString"};
  PythonFunction<void, void**, void**, void**> take_exception{"PyErr_Fetch"};
  PythonFunction<void, void*, void*, void*> restore_exception{"PyErr_Restore"};
  PythonFunction<int> stop_collecting{"PyGC_Disable"};
  PythonFunction<int> resume_collecting{"PyGC_Enable"};
};

// Holds the interpreter's lock. A collection meanwhile could run destructors, which would call MPI inside this call.
class FrameReader {
 public:
  explicit FrameReader(const Interpreter& python)
      : python_{python},
        state_{python.lock.call()},
        collects_{python.stop_collecting.call && python.stop_collecting.call() != 0} {
    python_.take_exception.call(&type_, &value_, &traceback_);
  }
  FrameReader(const FrameReader&) = delete;
  ~FrameReader() {
    for (void* object : held_) python_.release.call(object);
    python_.restore_exception.call(type_, value_, traceback_);
    if (collects_) python_.resume_collecting.call();
    python_.unlock.call(state_);
  }

  // The innermost frame outside installed packages, or else the innermost of all.
  const void* find_site() {
    const void* innermost = nullptr;
    for (void* frame = python_.frame.call(); void* code = get(frame, "f_code"); frame = get(frame, "f_back")) {
      void* const name = get(code, "co_filename");
      void* const encoded = name ? held_.emplace_back(python_.encode_path.call(name)) : nullptr;
      const std::string_view file = encoded ? python_.bytes.call(encoded) : "";
      const bool is_users =
          !file.starts_with("<frozen") && file.find("-packages/") == file.npos && file.find("/lib/python") == file.npos;
      void* const line = is_users || !innermost ? get(frame, "f_lineno") : nullptr;
      if (line) innermost = os::address_in_script(std::string{file}, static_cast<int>(python_.number.call(line)));
      if (is_users) break;
    }
    return innermost;
  }

 private:
  void* get(void* object, const char* name) {
    return object ? held_.emplace_back(python_.attribute.call(object, name)) : nullptr;
  }

  const Interpreter& python_;
  int state_;
  bool collects_;
  void* type_ = nullptr;
  void* value_ = nullptr;
  void* traceback_ = nullptr;
  std::vector<void*> held_;
};

}  // namespace

bool is_python(std::string_view path) {
  return os::base_name(path).starts_with("python") || os::base_name(path).starts_with("libpython");
}

const void* python_site() {
  static const Interpreter python;
  if (!python.is_initialized.call) return nullptr;
  if (python.is_initialized.call() == 0) return os::address_in_script("the end of the script", 0);
  return python.own_thread.call() ? FrameReader{python}.find_site() : nullptr;
}

std::string program_name() {
  const std::string executable = os::real_path("/proc/self/exe");
  const std::string command = is_python(executable) ? os::read_file("/proc/self/cmdline").value_or("") : "";
  const std::vector<std::string_view> words = split(command, {"\0", 1});
  for (std::size_t index = 1; index < words.size() && words[index] != "-c"; ++index) {
    const std::string_view word = words[index];
    if (word == "-W" || word == "-X" || word == "-rc") ++index;  // these take a value
    if (!word.starts_with('-') && word != "mpi4py" && !word.starts_with("mpi4py."))
      return std::string{os::base_name(word)};
  }
  return std::string{os::base_name(executable)};
}

}  // namespace tutti::tools
