#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "launcher/tree/callback.hpp"
#include "launcher/tree/connection.hpp"
#include "launcher/tree/orders.hpp"

namespace tutti::launcher {

// Destinations besides a node's number. The coordinator lives on node 0, which is mpiexec.
inline constexpr int kCoordinator = -1;
inline constexpr int kEveryNode = -2;  // only from node 0

// This node's place among the daemons. Nodes are numbered level by level, so any node can route by arithmetic.
// Frames from one node to another keep their order.
class Tree {
 public:
  explicit Tree(Configure configuration, Connection parent = {});

  int node() const { return configuration_.node; }
  int parent_of(int node) const { return (node - 1) / configuration_.fanout; }
  bool is_under(int node, int ancestor) const;
  // The neighbour on the way there, or this node itself.
  int next_towards(int destination) const;

  template <class Message>
  void send(int destination, const Message& message) {
    route(wire::Frame::of(message, destination));
  }
  void send(int destination, wire::Frame frame) {
    frame.destination = destination;
    route(std::move(frame));
  }
  void answer(Asker asker, bool yes, std::string text) {
    send(asker.node, Reply{asker.ticket, {yes, std::move(text)}});
  }
  // The next frame for this node or its coordinator.
  std::optional<wire::Frame> next_arrival();

  void watch(EventLoop& loop);
  // While mpiexec is suspended its silence means nothing.
  void set_suspended(bool suspended) { suspended_ = suspended; }
  bool has_lost_parent() const { return node() != 0 && !parent_.is_open(); }

  // Hangs up on the children, and gives them a moment to clean up.
  void close();

 private:
  struct Child {
    Connection channel;
    std::string awaited_host;               // until it has called back
    std::shared_ptr<os::Descriptor> agent;  // its output, which ends with it
    bool greeted = false;
    std::string line;  // before the greeting
    std::vector<wire::Frame> held;
    int silent_seconds = 0;
    bool lost = false;
  };

  void route(wire::Frame frame);
  static void send_down(Child& child, const wire::Frame& frame);
  void start_child(const StartDaemon& order);
  void start_step();
  void watch_callbacks(EventLoop& loop);
  void read_greeting(int node, Child& child);
  void hear(int node, Child& child, wire::Frame frame);
  void lose(int node, Child& child, std::string how);
  void beat();
  int warning_seconds() const;

  Configure configuration_;
  Connection parent_;
  std::map<int, Child> children_;
  std::optional<Callbacks> callbacks_;
  std::deque<wire::Frame> arrivals_;
  int timeout_seconds_;
  int parent_silent_seconds_ = 0;
  bool suspended_ = false;
  os::Nanoseconds next_beat_ = 0;
};

}  // namespace tutti::launcher
