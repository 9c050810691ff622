#pragma once

#include <array>
#include <utility>

#include "p2p/keyed_queues.hpp"

namespace tutti::p2p {

// A receive is of one of four patterns, by its wildcards. A message matches exactly one key of each pattern.
inline constexpr unsigned kPatterns = 4;
inline constexpr unsigned kBothWildcards = 3;

inline unsigned pattern_of(Key key) { return (key.source() == kAnySource ? 1 : 0) | (key.tag() == kAnyTag ? 2 : 0); }
inline Key widen(Key key, unsigned pattern) {
  return Key::of(key.context, (pattern & 1) != 0 ? kAnySource : key.source(), (pattern & 2) != 0 ? kAnyTag : key.tag());
}

inline bool matches(Key receive, Key message) {
  return receive == message || receive == widen(message, pattern_of(receive));
}

// Receives that wait for a message. Each has a `node` and an `order`.
// Messages mostly come in the order of their receives, so these wait in a plain line, and are hashed only when one
// comes out of turn. Whatever is hashed is older than whatever is in line.
template <class Receive>
class PostedReceives {
 public:
  bool empty() const { return !first_in_line_ && !has_hashed(); }
  bool has_hashed() const { return !exact_.empty() || !wild_.empty(); }

  void add(Receive& receive) {
    receive.node.item = &receive;
    receive.node.next = nullptr;
    (first_in_line_ ? last_in_line_->next : first_in_line_) = &receive.node;
    last_in_line_ = &receive.node;
  }

  void remove(Receive& receive) {
    hash_line();
    table_for(receive.node).remove(receive.node);
  }

  // Takes out the earliest that matches.
  Receive* match(Key message) {
    if (has_hashed() || !first_in_line_ || !matches(first_in_line_->key, message)) [[unlikely]]
      return match_out_of_turn(message);
    return std::exchange(first_in_line_, first_in_line_->next)->item;
  }

  void prefetch_match(Key message) const { exact_.prefetch(message); }

 private:
  using Node = QueueNode<Receive>;

  KeyedQueues<Receive>& table_for(const Node& node) { return pattern_of(node.key) == 0 ? exact_ : wild_; }

  void hash_line() {
    while (first_in_line_) {
      Node& node = *std::exchange(first_in_line_, first_in_line_->next);
      node.item->order = ++hashed_;
      table_for(node).push(node);
    }
  }

  [[gnu::noinline]] Receive* match_out_of_turn(Key message) {
    hash_line();
    if (!wild_.empty()) return match_any_pattern(message);
    auto* node = exact_.pop(message);
    return node ? node->item : nullptr;
  }

  Receive* match_any_pattern(Key message) {
    auto* earliest = exact_.first(message);
    for (unsigned pattern = 1; pattern < kPatterns; ++pattern) {
      auto* node = wild_.first(widen(message, pattern));
      if (node && (!earliest || node->item->order < earliest->item->order)) earliest = node;
    }
    if (!earliest) return nullptr;
    remove(*earliest->item);
    return earliest->item;
  }

  Node* first_in_line_ = nullptr;
  Node* last_in_line_ = nullptr;
  KeyedQueues<Receive> exact_;
  KeyedQueues<Receive> wild_;
  std::uint64_t hashed_ = 0;
};

// Messages that wait for a receive. Each has a `key`, and `nodes` with one for each pattern.
template <class Message>
class WaitingMessages {
 public:
  Count size() const { return size_; }

  void add(Message& message) {
    if (++size_ == 1) {
      lone_ = &message;
      return;
    }
    if (lone_) index(*std::exchange(lone_, nullptr));
    index(message);
  }

  void remove(Message& message) {
    --size_;
    if (std::exchange(lone_, nullptr)) return;
    for (unsigned pattern = 0; pattern < kPatterns; ++pattern) {
      if (indexed_[pattern]) queues_[pattern].remove(message.nodes[pattern]);
    }
  }

  // The earliest that matches.
  Message* find(Key receive) {
    if (size_ == 0) return nullptr;
    if (lone_) return matches(receive, lone_->key) ? lone_ : nullptr;
    return search(receive);
  }

  // In order of arrival within each context.
  template <class Visit>
  void for_each(Visit visit) const {
    lone_ ? static_cast<void>(visit(*lone_)) : static_cast<void>(queues_[kBothWildcards].for_each(visit));
  }

 private:
  void index(Message& message) {
    for (unsigned pattern = 0; pattern < kPatterns; ++pattern) {
      if (indexed_[pattern]) index(message, pattern);
    }
  }
  void index(Message& message, unsigned pattern) {
    message.nodes[pattern].key = widen(message.key, pattern);
    message.nodes[pattern].item = &message;
    queues_[pattern].push(message.nodes[pattern]);
  }

  Message* search(Key receive) {
    const unsigned pattern = pattern_of(receive);
    if (!indexed_[pattern]) [[unlikely]] {
      indexed_[pattern] = true;
      for_each([&](Message& message) {
        index(message, pattern);
        return true;
      });
    }
    auto* node = queues_[pattern].first(receive);
    return node ? node->item : nullptr;
  }

  Count size_ = 0;
  Message* lone_ = nullptr;  // is in no queue
  // A pattern costs nothing until a receive uses it. The last always keeps the order of arrival.
  std::array<bool, kPatterns> indexed_{false, false, false, true};
  std::array<KeyedQueues<Message>, kPatterns> queues_;
};

}  // namespace tutti::p2p
