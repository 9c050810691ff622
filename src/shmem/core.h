// What liboshmem's typed entry points call. These live in the MPI library, so that a process has one core for both
// interfaces. An error in any of them ends the job.
#pragma once

#include "shmem/shmem-defs.h"

#ifdef __cplusplus
namespace tutti::shmem {
extern "C" {
#endif
#pragma GCC visibility push(default)

struct call_site {
  const char* routine;
  const void* return_address;
};

enum completion { BLOCKING, NBI };
enum number_kind { UNSIGNED, SIGNED, REAL, COMPLEX };
// The atomics are in the order of onesided::WordOp. Reductions take ADD and what follows it.
enum operation { READ, WRITE, SWAP, COMPARE_SWAP, ADD, AND, OR, XOR, MULTIPLY, MIN, MAX };
enum quantifier { ALL, ANY, SOME };

// lifetime.cpp
int tutti_shmem_init(struct call_site site, int requested, int* provided);
void tutti_shmem_query_thread(struct call_site site, int* provided);
void tutti_shmem_query_initialized(struct call_site site, int* initialized);
void tutti_shmem_finalize(struct call_site site);
void tutti_shmem_global_exit(struct call_site site, int status);
void tutti_shmem_get_version(struct call_site site, int* major, int* minor);
void tutti_shmem_get_name(struct call_site site, char* name);

// allocation.cpp
void* tutti_shmem_allocate(struct call_site site, size_t alignment, size_t size);
void* tutti_shmem_allocate_zeroed(struct call_site site, size_t count, size_t size);
void* tutti_shmem_reallocate(struct call_site site, void* block, size_t size);
void tutti_shmem_release(struct call_site site, void* block);

// teams.cpp
int tutti_shmem_my_pe(struct call_site site, shmem_team_t team);
int tutti_shmem_n_pes(struct call_site site, shmem_team_t team);
int tutti_shmem_get_config(struct call_site site, shmem_team_t team, long mask, shmem_team_config_t* config);
int tutti_shmem_translate_pe(struct call_site site, shmem_team_t from, int pe, shmem_team_t to);
int tutti_shmem_split_strided(struct call_site site, shmem_team_t parent, int start, int stride, int size,
                              const shmem_team_config_t* config, long mask, shmem_team_t* team);
int tutti_shmem_split_2d(struct call_site site, shmem_team_t parent, int width, const shmem_team_config_t* row_config,
                         long row_mask, shmem_team_t* row, const shmem_team_config_t* column_config, long column_mask,
                         shmem_team_t* column);
void tutti_shmem_destroy_team(struct call_site site, shmem_team_t team);
shmem_team_t tutti_shmem_active_set(struct call_site site, int start, int log_stride, int size, const long* sync);
int tutti_shmem_create_ctx(struct call_site site, shmem_team_t team, shmem_ctx_t* ctx);
void tutti_shmem_destroy_ctx(struct call_site site, shmem_ctx_t ctx);
int tutti_shmem_get_team(struct call_site site, shmem_ctx_t ctx, shmem_team_t* team);

// transfers.cpp
int tutti_shmem_pe_accessible(struct call_site site, int pe);
int tutti_shmem_addr_accessible(struct call_site site, const void* address, int pe);
void* tutti_shmem_ptr(struct call_site site, shmem_team_t team, const void* address, int pe);
void tutti_shmem_put(struct call_site site, shmem_ctx_t ctx, void* dest, const void* source, size_t count, int width,
                     int pe, enum completion completion);
void tutti_shmem_get(struct call_site site, shmem_ctx_t ctx, void* dest, const void* source, size_t count, int width,
                     int pe, enum completion completion);
void tutti_shmem_put_signal(struct call_site site, shmem_ctx_t ctx, void* dest, const void* source, size_t count,
                            int width, uint64_t* signal_address, uint64_t signal, int signal_op, int pe,
                            enum completion completion);
void tutti_shmem_iput(struct call_site site, shmem_ctx_t ctx, void* dest, const void* source, ptrdiff_t dest_stride,
                      ptrdiff_t source_stride, size_t block, size_t count, int width, int pe);
void tutti_shmem_iget(struct call_site site, shmem_ctx_t ctx, void* dest, const void* source, ptrdiff_t dest_stride,
                      ptrdiff_t source_stride, size_t block, size_t count, int width, int pe);
// Each of the three values is null where the operation has none.
void tutti_shmem_atomic(struct call_site site, shmem_ctx_t ctx, enum operation op, const void* word,
                        const void* operand, const void* expected, void* previous, int width, int pe,
                        enum completion completion);
void tutti_shmem_fence(struct call_site site, shmem_ctx_t ctx);
void tutti_shmem_quiet(struct call_site site, shmem_ctx_t ctx);
void tutti_shmem_quiet_pes(struct call_site site, shmem_ctx_t ctx, const int* pes, size_t count);

// waits.cpp
uint64_t tutti_shmem_signal_fetch(struct call_site site, const uint64_t* signal);
// Returns the bits that satisfied the comparison.
uint64_t tutti_shmem_wait(struct call_site site, const void* word, int comparison, const void* value, int width,
                          enum number_kind kind);
// A wait or, with NBI, a test. `value_step` is 0 if all words are compared with one value, and otherwise 1.
size_t tutti_shmem_watch(struct call_site site, enum quantifier quantifier, const void* words, size_t count,
                         size_t* indices, const int* excluded, int comparison, const void* values, int value_step,
                         int width, enum number_kind kind, enum completion completion);

// locks.cpp
void tutti_shmem_set_lock(struct call_site site, long* lock);
int tutti_shmem_test_lock(struct call_site site, long* lock);
void tutti_shmem_clear_lock(struct call_site site, long* lock);

// collectives.cpp
void tutti_shmem_barrier(struct call_site site, shmem_team_t team);
int tutti_shmem_sync(struct call_site site, shmem_team_t team);
int tutti_shmem_broadcast(struct call_site site, shmem_team_t team, void* dest, const void* source, size_t count,
                          int width, int root);
int tutti_shmem_broadcast_to_others(struct call_site site, shmem_team_t team, void* dest, const void* source,
                                    size_t count, int width, int root);
int tutti_shmem_collect(struct call_site site, shmem_team_t team, void* dest, const void* source, size_t count,
                        int width);
int tutti_shmem_fcollect(struct call_site site, shmem_team_t team, void* dest, const void* source, size_t count,
                         int width);
int tutti_shmem_alltoall(struct call_site site, shmem_team_t team, void* dest, const void* source,
                         ptrdiff_t dest_stride, ptrdiff_t source_stride, size_t count, int width);
int tutti_shmem_reduce(struct call_site site, shmem_team_t team, enum operation op, void* dest, const void* source,
                       size_t count, int width, enum number_kind kind);

int tutti_shmem_scan(struct call_site site, shmem_team_t team, void* dest, const void* source, size_t count, int width,
                     enum number_kind kind, int is_inclusive);

#pragma GCC visibility pop
#ifdef __cplusplus
}
}  // namespace tutti::shmem
#endif
