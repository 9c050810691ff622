#include "base/error.hpp"
#include "bootstrap/store.hpp"
#include "os/process.hpp"

#ifdef TUTTI_HAVE_PMIX
#include <pmix.h>

#include <cstdlib>
#include <optional>

#include "os/library.hpp"
#endif

namespace tutti::bootstrap {
namespace {

#ifdef TUTTI_HAVE_PMIX

// Only for values that own no memory, or one block of bytes.
struct ReleaseValue {
  void operator()(pmix_value_t* value) const {
    if (value->type == PMIX_BYTE_OBJECT) std::free(value->data.bo.bytes);
    std::free(value);
  }
};
using Value = std::unique_ptr<pmix_value_t, ReleaseValue>;

pmix_info_t flag(std::string_view key) {
  pmix_info_t info{.value = {.type = PMIX_BOOL, .data = {.flag = true}}};
  key.copy(info.key, PMIX_MAX_KEYLEN);
  return info;
}

class PmixStore final : public Store {
 public:
  PmixStore() { check(TUTTI_FIND(pmix_, PMIx_Init)(&self_, nullptr, 0), "reach the launcher"); }

  Identity identity() override {
    const auto size = number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    if (!size) fail(ErrorClass::other, "The launcher's PMIx server does not tell the job's size.");
    return {.job_name = self_.nspace,
            .rank = static_cast<int>(self_.rank),
            .size = *size,
            .app_number = number(self_.rank, PMIX_APPNUM).value_or(0),
            .universe_size = number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE).value_or(0)};
  }

  void put(std::string_view key, std::string_view bytes) override {
    std::string copy{bytes};
    pmix_value_t value{.type = PMIX_BYTE_OBJECT, .data = {.bo = {copy.data(), copy.size()}}};
    check(TUTTI_FIND(pmix_, PMIx_Put)(PMIX_GLOBAL, std::string{key}.c_str(), &value), "store a value");
  }

  void fence() override {
    check(TUTTI_FIND(pmix_, PMIx_Commit)(), "store a value");
    const pmix_info_t collect = flag(PMIX_COLLECT_DATA);
    check(TUTTI_FIND(pmix_, PMIx_Fence)(nullptr, 0, &collect, 1), "wait for the other ranks");
  }

  std::string get(int rank, std::string_view key) override {
    const Value value = fetch(rank, std::string{key}.c_str(), {});
    if (!value || value->type != PMIX_BYTE_OBJECT) fail(ErrorClass::other, "PMIx has no {} of rank {}.", key, rank);
    return {value->data.bo.bytes, value->data.bo.size};
  }

  void abort(int status) override { TUTTI_FIND(pmix_, PMIx_Abort)(status, "", nullptr, 0); }
  void finalize() override { TUTTI_FIND(pmix_, PMIx_Finalize)(nullptr, 0); }

 private:
  void check(pmix_status_t status, std::string_view action) const {
    if (status == PMIX_SUCCESS) return;
    fail(ErrorClass::other, "PMIx cannot {}: {}.", action, TUTTI_FIND(pmix_, PMIx_Error_string)(status));
  }

  Value fetch(pmix_rank_t rank, const char* key, const std::optional<pmix_info_t>& directive) const {
    pmix_proc_t owner = self_;
    owner.rank = rank;
    pmix_value_t* value = nullptr;
    const auto status = get_(&owner, key, directive ? &*directive : nullptr, directive ? 1 : 0, &value);
    return Value{status == PMIX_SUCCESS ? value : nullptr};
  }

  std::optional<int> number(pmix_rank_t rank, const char* key) const {
    const Value value = fetch(rank, key, flag(PMIX_OPTIONAL));
    if (!value || value->type != PMIX_UINT32) return std::nullopt;
    return value->data.uint32;
  }

  const os::Library pmix_{"libpmix.so.2", RTLD_LOCAL, TUTTI_PMIX_FOLDER};
  decltype(&PMIx_Get) get_ = TUTTI_FIND(pmix_, PMIx_Get);
  pmix_proc_t self_{};
};

std::unique_ptr<Store> open_store() { return std::make_unique<PmixStore>(); }

#else

std::unique_ptr<Store> open_store() {
  fail(ErrorClass::other,
       "The launcher speaks PMIx, but this Tutti was built without. Use srun --mpi=pmi2 or mpiexec.");
}

#endif

}  // namespace

std::unique_ptr<Store> connect_pmix() { return os::variable("PMIX_NAMESPACE").empty() ? nullptr : open_store(); }

}  // namespace tutti::bootstrap
