#include "shmem/teams.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "base/immortal.hpp"
#include "bootstrap/bootstrap.hpp"
#include "comm/create.hpp"
#include "engine/peers.hpp"
#include "shmem/entry.hpp"
#include "shmem/quiet.hpp"
#include "shmem/symmetric.hpp"

namespace tutti::shmem {

struct TeamContext : Object<TeamContext> {
  explicit TeamContext(Team& owner) : team{owner} {}
  TeamContext(Predefined place, Team& owner) : Object{place}, team{owner} {}
  Team& team;
};

namespace {

// Members of a team, by their numbers in it.
struct Stride {
  std::int64_t start;
  std::int64_t step;
  int size;

  bool fits(const Team& team) const {
    const std::int64_t last = start + step * (size - std::int64_t{1});
    return size > 0 && (step != 0 || size == 1) && std::min(start, last) >= 0 && std::max(start, last) < team.size();
  }
  bool holds(int pe) const {
    const std::int64_t place = step == 0 ? 0 : (pe - start) / step;
    return place >= 0 && place < size && start + place * step == pe;
  }
  Ref<Group> group_in(const Team& team) const {
    std::vector<PeerId> members(size);
    for (int place = 0; place < size; ++place) members[place] = team.comm->group->peer(start + place * step);
    return make_ref<Group>(std::move(members));
  }
};

// The team of each active set that has been used, by its start, stride, size and work array.
struct ActiveSets {
  std::mutex guard;
  std::map<std::tuple<int, int, int, std::uint64_t>, Team*> teams;
  bool threads_meet = false;
};

ActiveSets& active_sets() {
  static Immortal<ActiveSets> sets;
  return *sets;
}

template <class Handle>
Handle handle_of(const auto& object) {
  return reinterpret_cast<Handle>(std::uintptr_t{object.index()});
}

Predefined place_of(const void* handle) { return {static_cast<HandleIndex>(reinterpret_cast<std::uintptr_t>(handle))}; }

template <class T>
T* look_up(const void* handle) {
  return find_object<T>(narrow<HandleIndex>(reinterpret_cast<std::uintptr_t>(handle)).value_or(0));
}

TeamContext& context_of(shmem_ctx_t handle) {
  if (auto* context = look_up<TeamContext>(handle)) return *context;
  check_running();
  fail(ErrorClass::arg, "The context is {}.", handle ? "not one, or has been destroyed" : "SHMEM_CTX_INVALID");
}

// Collective over the parent. Its PEs may ask for different teams, if those have no member in common.
shmem_team_t split_off(Team& parent, Stride members, const shmem_team_config_t* config, long mask) {
  const bool promises = (mask & SHMEM_TEAM_NUM_CONTEXTS) != 0;
  if (promises && !config) fail(ErrorClass::arg, "The mask names num_contexts, but the configuration is null.");
  const Context context = comm::agree_on_context(*parent.comm);
  if (!members.holds(parent.comm->rank)) return SHMEM_TEAM_INVALID;
  Team& team = *new Team{comm::assemble(context, members.group_in(parent), {}, nullptr)};
  if (promises) team.promised_contexts = config->num_contexts;
  return handle_of<shmem_team_t>(team);
}

}  // namespace

int Team::member(int pe) const {
  if (pe >= 0 && pe < size()) return pe;
  fail(ErrorClass::rank, "There is no PE {}. {} PEs are 0 to {}.", pe,
       this == find_team(SHMEM_TEAM_WORLD) ? "The" : "The team's", size() - 1);
}

void make_predefined_teams(Comm& world, bool threads_meet) {
  std::vector<PeerId> neighbours;
  for (const int rank : bootstrap::job().local_ranks) {
    if (engine::is_local(PeerId{rank})) neighbours.push_back(PeerId{rank});
  }
  new Team{place_of(SHMEM_TEAM_SHARED),
           comm::assemble(comm::agree_on_context(world), make_ref<Group>(std::move(neighbours)), {}, nullptr)};
  new TeamContext{place_of(SHMEM_CTX_DEFAULT), *new Team{place_of(SHMEM_TEAM_WORLD), comm::private_duplicate(world)}};
  active_sets().threads_meet = threads_meet;
}

Team* find_team(shmem_team_t handle) {
  check_running();
  Team* const team = look_up<Team>(handle);
  if (handle && !team) fail(ErrorClass::arg, "The team is not one, or has been destroyed.");
  return team;
}

Team& team_of(shmem_ctx_t handle) { return context_of(handle).team; }

// These two answer at any time, since programs name themselves in their last words.
int tutti_shmem_my_pe(call_site /*site*/, shmem_team_t team) {
  const Team* found = look_up<Team>(team);
  return found ? found->comm->rank : -1;
}

int tutti_shmem_n_pes(call_site /*site*/, shmem_team_t team) {
  const Team* found = look_up<Team>(team);
  return found ? found->size() : -1;
}

int tutti_shmem_get_config(call_site site, shmem_team_t team, long mask, shmem_team_config_t* config) {
  return serve(site, [&] {
    const Team* found = find_team(team);
    if (!found || (mask != 0 && !config)) return -1;
    if ((mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) config->num_contexts = found->promised_contexts;
    return 0;
  });
}

int tutti_shmem_translate_pe(call_site site, shmem_team_t from, int pe, shmem_team_t to) {
  return serve(site, [&] {
    const Team* source = find_team(from);
    const Team* destination = find_team(to);
    if (!source || !destination || pe < 0 || pe >= source->size()) return -1;
    const int found = destination->comm->group->rank_of(source->comm->group->peer(pe));
    return found == kUndefined ? -1 : found;
  });
}

int tutti_shmem_split_strided(call_site site, shmem_team_t parent, int start, int stride, int size,
                              const shmem_team_config_t* config, long mask, shmem_team_t* team) {
  return serve(site, [&] {
    Team* const whole = find_team(parent);
    const Stride members{start, stride, size};
    *team = SHMEM_TEAM_INVALID;
    if (!whole || !members.fits(*whole)) return -1;
    *team = split_off(*whole, members, config, mask);
    return 0;
  });
}

int tutti_shmem_split_2d(call_site site, shmem_team_t parent, int width, const shmem_team_config_t* row_config,
                         long row_mask, shmem_team_t* row, const shmem_team_config_t* column_config, long column_mask,
                         shmem_team_t* column) {
  return serve(site, [&] {
    Team* const whole = find_team(parent);
    *row = *column = SHMEM_TEAM_INVALID;
    if (!whole || width < 1) return -1;
    const int x = whole->comm->rank % width;
    const int row_start = whole->comm->rank - x;
    *row = split_off(*whole, {row_start, 1, std::min(width, whole->size() - row_start)}, row_config, row_mask);
    *column = split_off(*whole, {x, width, (whole->size() - 1 - x) / width + 1}, column_config, column_mask);
    return 0;
  });
}

void tutti_shmem_destroy_team(call_site site, shmem_team_t team) {
  serve(site, [&] {
    Team* const found = find_team(team);
    if (!found) return;
    if (found->is_predefined()) fail(ErrorClass::arg, "A predefined team cannot be destroyed.");
    if (!found->contexts.empty()) quiet();
    for (TeamContext* context : found->contexts) context->free_handle();
    found->free_handle();
  });
}

shmem_team_t tutti_shmem_active_set(call_site site, int start, int log_stride, int size, const long* sync) {
  return serve(site, [&] {
    const Team& world = *find_team(SHMEM_TEAM_WORLD);
    const bool has_stride = log_stride >= 0 && log_stride < 31;
    const Stride members{start, has_stride ? 1 << log_stride : 0, size};
    if (!members.fits(world) || !members.holds(world.comm->rank)) {
      fail(ErrorClass::group,
           "The active set with start {}, log stride {} and size {} must lie within the {} PEs and hold this one.",
           start, log_stride, size, world.size());
    }
    ActiveSets& sets = active_sets();
    const std::tuple key{start, log_stride, size, sets.threads_meet ? symmetric_name(sync) : 0};
    std::unique_lock hold{sets.guard};
    Team*& team = sets.teams[key];
    hold.unlock();
    if (!team) {
      comm::Label label{"active set"};
      std::apply([&](auto... part) { (label.add(static_cast<std::uint64_t>(part)), ...); }, key);
      team = new Team{comm::create_from_group(*members.group_in(world), label)};
    }
    return handle_of<shmem_team_t>(*team);
  });
}

int tutti_shmem_create_ctx(call_site site, shmem_team_t team, shmem_ctx_t* ctx) {
  return serve(site, [&] {
    Team* const found = find_team(team);
    *ctx = SHMEM_CTX_INVALID;
    if (!found) return -1;
    const std::lock_guard hold{found->guard};
    *ctx = handle_of<shmem_ctx_t>(**found->contexts.insert(new TeamContext{*found}).first);
    return 0;
  });
}

void tutti_shmem_destroy_ctx(call_site site, shmem_ctx_t ctx) {
  if (!ctx) return;
  serve(site, [&] {
    TeamContext& context = context_of(ctx);
    if (context.is_predefined()) fail(ErrorClass::arg, "The default context cannot be destroyed.");
    quiet();
    const std::lock_guard hold{context.team.guard};
    context.team.contexts.erase(&context);
    context.free_handle();
  });
}

int tutti_shmem_get_team(call_site site, shmem_ctx_t ctx, shmem_team_t* team) {
  return serve(site, [&] {
    *team = ctx ? handle_of<shmem_team_t>(team_of(ctx)) : SHMEM_TEAM_INVALID;
    return ctx ? 0 : -1;
  });
}

}  // namespace tutti::shmem
