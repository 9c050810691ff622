// Ahead of each of the program's messages goes a claim: who sent it, and with which types.
#pragma once

#include "tools/check/clock.hpp"
#include "tools/check/data.hpp"
#include "tools/check/findings.hpp"

namespace tutti::tools::check {

void listen_for_claims();

// On the event `posted` of a send.
void send_claim(const engine::Event& event, CallSite site, const Data& data);
// A send that may be cancelled could leave its claim to another message, so that envelope is checked no more.
void withdraw_claims(PeerId to, Context context, int tag);

// On the event `matched`. A probe has no data yet, and the claim then waits for `check_probed_message`.
// Returns the clock of the send.
Clock check_message(const engine::Event& event, CallSite site, const Data& data);
void check_probed_message(const void* message, CallSite site, const Data& data);

// Reports a difference, if there is one. With no peer, one call names both sides.
void compare_signatures(const Origin& receiver, const TypeSignature& expected, const Origin& sender,
                        const TypeSignature& sent, std::optional<PeerId> peer);

void report_unreceived_messages();

}  // namespace tutti::tools::check
