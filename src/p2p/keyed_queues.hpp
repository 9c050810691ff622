#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "base/types.hpp"
#include "os/copy.hpp"

namespace tutti::p2p {

// What a receive and a message must agree on. It travels as the two long words of a header.
struct Key {
  std::uint64_t context = 0;
  std::uint64_t source_and_tag = 0;

  static Key of(std::uint64_t context, int source, int tag) {
    return {context, std::uint64_t{static_cast<std::uint32_t>(source)} << 32 | static_cast<std::uint32_t>(tag)};
  }
  int source() const { return static_cast<int>(source_and_tag >> 32); }
  int tag() const { return static_cast<int>(source_and_tag); }
  friend bool operator==(const Key&, const Key&) = default;
};

template <class T>
struct QueueNode {
  Key key;
  T* item;
  QueueNode* next;  // in the circle of nodes with this key
  QueueNode* previous;
  QueueNode* next_queue;  // in the bucket; only a queue's first node uses it
};

// One first-in, first-out queue per key, in a hash table that grows. Every operation takes constant time.
template <class T>
class KeyedQueues {
 public:
  using Node = QueueNode<T>;

  bool empty() const { return queues_ == 0; }
  Node* first(Key key) { return empty() ? nullptr : *place_of(key); }

  void push(Node& node) {
    if (queues_ == buckets_.size()) [[unlikely]]
      grow();
    Node** place = place_of(node.key);
    if (Node* head = *place) {
      node.next = head;
      node.previous = head->previous;
      head->previous = node.previous->next = &node;
    } else {
      node.next = node.previous = &node;
      node.next_queue = nullptr;
      *place = &node;
      ++queues_;
    }
  }

  Node* pop(Key key) {
    if (empty()) return nullptr;
    Node** place = place_of(key);
    Node* head = *place;
    if (head) unlink(*head, place);
    return head;
  }

  void remove(Node& node) { unlink(node, place_of(node.key)); }

  // Asks for the key's likely first node, and for the lines around it, where its item is.
  void prefetch(Key key) const {
    const auto node = empty() ? 0 : reinterpret_cast<std::uintptr_t>(buckets_[bucket_of(key)]);
    if (node == 0) return;
#pragma GCC unroll 4
    for (int line = -2; line < 2; ++line) os::ask_to_write(reinterpret_cast<const void*>(node + line * kCacheLine));
  }

  // Each queue's items come in order. `visit` returns whether to go on.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Node* head : buckets_) {
      for (; head; head = head->next_queue) {
        const Node* node = head;
        do {
          if (!visit(*node->item)) return;
          node = node->next;
        } while (node != head);
      }
    }
  }

 private:
  std::size_t bucket_of(Key key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return ((key.context << 20) ^ key.source_and_tag) * kGoldenRatio >> shift_;
  }

  // The link that points to the key's first node, or the null link at the end of its bucket.
  Node** place_of(Key key) {
    Node** place = &buckets_[bucket_of(key)];
    while (*place && (*place)->key != key) place = &(*place)->next_queue;
    return place;
  }

  void unlink(Node& node, Node** place) {
    if (node.next == &node) {
      *place = node.next_queue;
      --queues_;
      return;
    }
    node.previous->next = node.next;
    node.next->previous = node.previous;
    if (*place != &node) return;
    node.next->next_queue = node.next_queue;
    *place = node.next;
  }

  [[gnu::noinline]] void grow() {
    const std::vector<Node*> old = std::move(buckets_);
    buckets_.assign(old.empty() ? 32 : 4 * old.size(), nullptr);
    shift_ = 64 - std::countr_zero(buckets_.size());
    for (Node* head : old) {
      while (head) {
        Node* const moved = head;
        head = head->next_queue;
        moved->next_queue = nullptr;
        *place_of(moved->key) = moved;
      }
    }
  }

  std::vector<Node*> buckets_;
  std::size_t queues_ = 0;
  int shift_ = 0;
};

}  // namespace tutti::p2p
