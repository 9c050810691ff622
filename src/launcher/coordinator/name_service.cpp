#include "launcher/coordinator/name_service.hpp"

#include "wire/contact.hpp"

namespace tutti::launcher {

void NameService::serve(const wire::NameRequest& request, Asker asker) {
  using enum wire::NameRequest::Action;
  if (request.action == be_first) return tree_.answer(asker, topics_.insert(request.service).second, "");
  const auto entry = ports_.find(request.service);
  const bool known = entry != ports_.end();
  if (request.action == look_up) return tree_.answer(asker, known, known ? entry->second : "");

  if (request.action == publish) {
    if (known) return tree_.answer(asker, false, fmt::format("'{}' is already published.", request.service));
    ports_[request.service] = request.port;
    files_.try_emplace(request.service, request.service, request.job, request.port);
  } else {
    if (!known || entry->second != request.port) {
      return tree_.answer(asker, false, fmt::format("'{}' is not published with this port.", request.service));
    }
    ports_.erase(entry);
    files_.erase(request.service);
  }
  tree_.send(0, Advertise{wire::service_socket_name(request.service), request.action == publish});
  tree_.answer(asker, true, "");
}

}  // namespace tutti::launcher
