// Traffic that changes direction from phase to phase. Buffers travel with their frames, so they pile up at some ranks
// and run out at others, and a message that waits for its receive still lies in one.
#include "support/check.h"
#include "support/pattern.h"

#define WORLD MPI_COMM_WORLD

enum { PHASES = 120, MOST_MESSAGES = 48, LONGEST = 40000 };

typedef struct {
  int sender, receiver, size;
  uint64_t seed;
} Message;

static unsigned char arrived[LONGEST];

// All ranks draw the same. In most phases one rank does all the sending, or all the receiving.
static int draw_phase(uint64_t* seed, Message* messages) {
  static const int longest[] = {64, 2000, 9000, LONGEST};
  const int count = 1 + (int)random_below(seed, MOST_MESSAGES);
  const int shape = (int)random_below(seed, 3), hub = (int)random_below(seed, world_size);
  for (int i = 0; i < count; i++) {
    const int one = shape == 0 ? (int)random_below(seed, world_size) : hub;
    const int other = (one + 1 + (int)random_below(seed, world_size - 1)) % world_size;
    const int size = (int)random_below(seed, longest[random_below(seed, 4)]);
    messages[i] = (Message){shape == 1 ? other : one, shape == 1 ? one : other, size, random_below(seed, 1 << 30)};
  }
  return count;
}

// Whatever buffers this rank believes to be free get written over.
static void pass_round(uint64_t seed) {
  const int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size;
  unsigned char* own = new_pattern(LONGEST, seed + world_rank);
  MPI_Sendrecv(own, LONGEST, MPI_BYTE, next, MOST_MESSAGES, arrived, LONGEST, MPI_BYTE, previous, MOST_MESSAGES, WORLD,
               MPI_STATUS_IGNORE);
  CHECK_EQ(matching_bytes(arrived, LONGEST, seed + previous), LONGEST);
  free(own);
}

static void receive(Message message, int tag, int probes_first) {
  if (probes_first) {
    MPI_Message found;
    MPI_Mprobe(message.sender, tag, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Mrecv(arrived, message.size, MPI_BYTE, &found, MPI_STATUS_IGNORE);
  } else {
    MPI_Recv(arrived, message.size, MPI_BYTE, message.sender, tag, WORLD, MPI_STATUS_IGNORE);
  }
  CHECK_EQ(matching_bytes(arrived, message.size, message.seed), message.size);
}

TEST(messages_stay_whole_while_later_traffic_passes_them) {
  uint64_t seed = 11;
  for (int phase = 0; phase < PHASES; phase++) {
    Message messages[MOST_MESSAGES];
    MPI_Request requests[MOST_MESSAGES];
    unsigned char* sent[MOST_MESSAGES] = {0};
    const int count = draw_phase(&seed, messages);
    for (int i = 0; i < MOST_MESSAGES; i++) requests[i] = MPI_REQUEST_NULL;
    for (int i = 0; i < count; i++) {
      if (messages[i].sender != world_rank) continue;
      sent[i] = new_pattern(messages[i].size, messages[i].seed);
      MPI_Isend(sent[i], messages[i].size, MPI_BYTE, messages[i].receiver, i, WORLD, &requests[i]);
    }
    for (int turn = 0; turn < phase % 3; turn++) pass_round(random_below(&seed, 1 << 30));
    for (int step = 0; step < count; step++) {
      const int i = phase % 2 ? step : count - 1 - step;
      if (messages[i].receiver == world_rank) receive(messages[i], i, i % 5 == 0);
    }
    MPI_Waitall(MOST_MESSAGES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++) free(sent[i]);
  }
}
