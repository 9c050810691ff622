#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "p2p/p2p.hpp"
#include "tools/replay/choices.hpp"

namespace tutti::api::steered {

// The calls whose outcome depends on timing, while the job is shaken, recorded or replayed.

inline bool is_on() { return tools::replay::is_steering(); }

using Requests = std::span<Request* const>;

enum class Form { waits, tests, looks };  // the last leaves its requests as they are

// Whether a test finds that `holds`, which then does. `requests` is what it is about.
bool test(const std::function<bool()>& holds, Requests requests, Form form);

// The indices of finished requests for the call to give: one at most, unless `several`.
std::vector<int> pick(Requests requests, Form form, bool several);

std::optional<Status> probe(const p2p::Route& from, Message** claimed, Form form);

void cancel(Request& request);

}  // namespace tutti::api::steered
