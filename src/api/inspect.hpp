// Shows the program's calls to the tools. Entry points call these only while `is_on`, and unless it says otherwise
// before the api function, so arguments may still be wrong. spec/generator/inspection.py says which procedures call
// which.
#pragma once

#include "api/arguments.hpp"
#include "engine/observer.hpp"

namespace tutti::api::inspect {

inline bool is_on() { return engine::is_observed(engine::kArgumentsAreInspected); }

#define TUTTI_INSPECTOR [[gnu::cold, gnu::noinline]] void

TUTTI_INSPECTOR made(Comm* comm);
TUTTI_INSPECTOR made(Datatype* type);
TUTTI_INSPECTOR made(File* file);
TUTTI_INSPECTOR made(Group* group);
TUTTI_INSPECTOR made(Info* info);
TUTTI_INSPECTOR made(Op* op);
TUTTI_INSPECTOR made(Win* win);
TUTTI_INSPECTOR made(Request* request);
TUTTI_INSPECTOR freeing(Comm* comm);
TUTTI_INSPECTOR freeing(Win* win);
TUTTI_INSPECTOR freeing(File* file);
TUTTI_INSPECTOR freeing(const void* object);

// The program's dealings with a request, as the api functions find them.
TUTTI_INSPECTOR starting(Request& request);
TUTTI_INSPECTOR cancelling(Request& request);
TUTTI_INSPECTOR completed(Request& request);
TUTTI_INSPECTOR abandoning(Request& request);

TUTTI_INSPECTOR send(const void* buf, Count count, Datatype& type, int dest, int tag, Comm& comm);
TUTTI_INSPECTOR recv(void* buf, Count count, Datatype& type, int source, int tag, Comm& comm);
TUTTI_INSPECTOR mrecv(void* buf, Count count, Datatype& type, Message* message);
TUTTI_INSPECTOR sendrecv(const void* sendbuf, Count sendcount, Datatype& sendtype, int dest, int sendtag, void* recvbuf,
                         Count recvcount, Datatype& recvtype, int source, int recvtag, Comm& comm);
TUTTI_INSPECTOR sendrecv_replace(void* buf, Count count, Datatype& type, int dest, int sendtag, int source, int recvtag,
                                 Comm& comm);

TUTTI_INSPECTOR psend_init(const void* buf, int partitions, Count count, Datatype& type, int dest, int tag, Comm& comm);
TUTTI_INSPECTOR precv_init(void* buf, int partitions, Count count, Datatype& type, int source, int tag, Comm& comm);
TUTTI_INSPECTOR pready(int partition, Request& request);
TUTTI_INSPECTOR pready_range(int low, int high, Request& request);
TUTTI_INSPECTOR pready_list(std::span<const int> partitions, Request& request);
TUTTI_INSPECTOR partition_arrived(Request& request);

TUTTI_INSPECTOR file_access(File& file, const void* buf, Count count, Datatype& type, bool reads, bool is_collective);

// These come after the api function.
TUTTI_INSPECTOR put(const void* origin, Count count, Datatype& type, int rank, Count displacement, Count target_count,
                    Datatype& target_type, Win& win, Request** request = nullptr);
TUTTI_INSPECTOR get(void* origin, Count count, Datatype& type, int rank, Count displacement, Count target_count,
                    Datatype& target_type, Win& win, Request** request = nullptr);
TUTTI_INSPECTOR accumulate(const void* origin, Count count, Datatype& type, int rank, Count displacement,
                           Count target_count, Datatype& target_type, Op& op, Win& win, Request** request = nullptr);
TUTTI_INSPECTOR get_accumulate(const void* origin, Count count, Datatype* type, void* result, Count result_count,
                               Datatype& result_type, int rank, Count displacement, Count target_count,
                               Datatype& target_type, Op& op, Win& win, Request** request = nullptr);
TUTTI_INSPECTOR fetch_and_op(const void* origin, void* result, Datatype& type, int rank, Count displacement, Op& op,
                             Win& win);
TUTTI_INSPECTOR compare_and_swap(const void* origin, const void* compare, void* result, Datatype& type, int rank,
                                 Count displacement, Win& win);
TUTTI_INSPECTOR win_lock(int lock_type, int rank, int assertions, Win& win);
TUTTI_INSPECTOR win_lock_all(int assertions, Win& win);
TUTTI_INSPECTOR win_wait(Win& win);
TUTTI_INSPECTOR win_test(Win& win, bool& flag);

TUTTI_INSPECTOR win_fence(int assertions, Win& win);
TUTTI_INSPECTOR win_post(Group& group, int assertions, Win& win);
TUTTI_INSPECTOR win_complete(Win& win);
TUTTI_INSPECTOR win_unlock(int rank, Win& win);
TUTTI_INSPECTOR win_unlock_all(Win& win);
TUTTI_INSPECTOR win_flush(int rank, Win& win);
TUTTI_INSPECTOR win_flush_all(Win& win);
TUTTI_INSPECTOR win_flush_local(int rank, Win& win);
TUTTI_INSPECTOR win_flush_local_all(Win& win);

TUTTI_INSPECTOR barrier(Comm& comm);
TUTTI_INSPECTOR bcast(void* buffer, Count count, Datatype& type, int root, Comm& comm);
TUTTI_INSPECTOR gather(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                       Datatype* recvtype, int root, Comm& comm);
TUTTI_INSPECTOR gatherv(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, CountArray recvcounts,
                        CountArray displs, Datatype* recvtype, int root, Comm& comm);
TUTTI_INSPECTOR scatter(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                        Datatype* recvtype, int root, Comm& comm);
TUTTI_INSPECTOR scatterv(const void* sendbuf, CountArray sendcounts, CountArray displs, Datatype* sendtype,
                         void* recvbuf, Count recvcount, Datatype* recvtype, int root, Comm& comm);
TUTTI_INSPECTOR allgather(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                          Datatype& recvtype, Comm& comm);
TUTTI_INSPECTOR allgatherv(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf,
                           CountArray recvcounts, CountArray displs, Datatype& recvtype, Comm& comm);
TUTTI_INSPECTOR alltoall(const void* sendbuf, Count sendcount, Datatype* sendtype, void* recvbuf, Count recvcount,
                         Datatype& recvtype, Comm& comm);
TUTTI_INSPECTOR alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype* sendtype,
                          void* recvbuf, CountArray recvcounts, CountArray rdispls, Datatype& recvtype, Comm& comm);
TUTTI_INSPECTOR alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls,
                          ObjectArray<Datatype> sendtypes, void* recvbuf, CountArray recvcounts, CountArray rdispls,
                          ObjectArray<Datatype> recvtypes, Comm& comm);

TUTTI_INSPECTOR reduce(const void* sendbuf, void* recvbuf, Count count, Datatype& type, Op& op, int root, Comm& comm);
TUTTI_INSPECTOR allreduce(const void* sendbuf, void* recvbuf, Count count, Datatype& type, Op& op, Comm& comm);
TUTTI_INSPECTOR scan(const void* sendbuf, void* recvbuf, Count count, Datatype& type, Op& op, Comm& comm);
TUTTI_INSPECTOR exscan(const void* sendbuf, void* recvbuf, Count count, Datatype& type, Op& op, Comm& comm);
TUTTI_INSPECTOR reduce_scatter(const void* sendbuf, void* recvbuf, CountArray recvcounts, Datatype& type, Op& op,
                               Comm& comm);
TUTTI_INSPECTOR reduce_scatter_block(const void* sendbuf, void* recvbuf, Count recvcount, Datatype& type, Op& op,
                                     Comm& comm);

TUTTI_INSPECTOR neighbor_allgather(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf,
                                   Count recvcount, Datatype& recvtype, Comm& comm);
TUTTI_INSPECTOR neighbor_allgatherv(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf,
                                    CountArray recvcounts, CountArray displs, Datatype& recvtype, Comm& comm);
TUTTI_INSPECTOR neighbor_alltoall(const void* sendbuf, Count sendcount, Datatype& sendtype, void* recvbuf,
                                  Count recvcount, Datatype& recvtype, Comm& comm);
TUTTI_INSPECTOR neighbor_alltoallv(const void* sendbuf, CountArray sendcounts, CountArray sdispls, Datatype& sendtype,
                                   void* recvbuf, CountArray recvcounts, CountArray rdispls, Datatype& recvtype,
                                   Comm& comm);
TUTTI_INSPECTOR neighbor_alltoallw(const void* sendbuf, CountArray sendcounts, CountArray sdispls,
                                   ObjectArray<Datatype> sendtypes, void* recvbuf, CountArray recvcounts,
                                   CountArray rdispls, ObjectArray<Datatype> recvtypes, Comm& comm);

#undef TUTTI_INSPECTOR

}  // namespace tutti::api::inspect
