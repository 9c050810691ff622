#pragma once

namespace tutti::tools {

// Ranks of a large job often wait for seconds, as while one reads the input, and their snapshots would swamp the judge.
// So they only tell their host's first rank, which tells the judge once all have. When every host has, the judge
// invites the snapshots.

struct Standstill {
  enum class Of : int { rank, host, job } of;
  int rank;
  int holds;
};

// Whether this rank may send the judge a snapshot unasked.
bool may_volunteer();
// Call at each stall, with whether the rank would like to, and with false once a stall is over. Hold no lane's lock.
void report_standstill(bool holds);
// Any thread may call this, under a lane's lock too.
void on_standstill(Standstill news);

}  // namespace tutti::tools
