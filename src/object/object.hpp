#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

namespace tutti {

// What a handle holds in every ABI and language. 0 is the null handle.
using HandleIndex = std::uint32_t;

// Maps indexes to objects. Chunks never move, so finding takes no lock.
class HandleTable {
 public:
  static constexpr HandleIndex kPredefined = 128;  // indexes below this belong to predefined objects
  static constexpr HandleIndex kLimit = 1U << 24;  // MPICH's handles leave 26 bits

  void* find(HandleIndex index) const {
    if (index < kChunkSize) [[likely]]
      return first_[index].load(std::memory_order_relaxed);
    const Entry* chunk = index < kLimit ? chunks_[index / kChunkSize].load(std::memory_order_acquire) : nullptr;
    return chunk ? chunk[index % kChunkSize].load(std::memory_order_relaxed) : nullptr;
  }

  HandleIndex add(void* object);
  void set(HandleIndex index, void* object) { entry(index).store(object, std::memory_order_relaxed); }
  void remove(HandleIndex index);

  // No index in use is as large as this.
  HandleIndex end() const { return kPredefined + issued_.load(std::memory_order_acquire); }

 private:
  using Entry = std::atomic<void*>;
  static constexpr HandleIndex kChunkSize = 8192;
  struct FreeIndexes;

  Entry& entry(HandleIndex index) {
    if (index < kChunkSize) [[likely]]
      return first_[index];
    return chunks_[index / kChunkSize].load(std::memory_order_acquire)[index % kChunkSize];
  }

  std::atomic<HandleIndex> issued_{};
  FreeIndexes* free_{};
  std::array<Entry, kChunkSize> first_{};
  std::array<std::atomic<Entry*>, kLimit / kChunkSize> chunks_{};
};

template <class T>
inline constinit HandleTable handle_table;

// The object that a handle names, or null if it names none.
template <class T>
T* find_object(HandleIndex index) {
  return static_cast<T*>(handle_table<T>.find(index));
}

// What a higher layer keeps for one object, and loses with it.
struct Extension {
  virtual ~Extension() = default;
};

// Asks for a predefined object, which has this index and is never destroyed.
struct Predefined {
  HandleIndex index;
};

// The base of whatever a user holds by handle. It is born with one reference, normally the user's.
template <class T>
class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  HandleIndex index() const { return index_; }
  bool is_predefined() const { return index_ < HandleTable::kPredefined; }

  void retain() const {
    if (!is_predefined()) references_.fetch_add(1, std::memory_order_relaxed);
  }
  // For a table that holds no reference: false if the object is already being destroyed.
  bool try_retain() const {
    std::int32_t count = references_.load(std::memory_order_relaxed);
    while (count > 0 && !is_predefined() && !references_.compare_exchange_weak(count, count + 1)) {
    }
    return count > 0;
  }
  void release() const {
    if (!is_predefined() && references_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      delete static_cast<const T*>(this);
    }
  }

  // Drops the user's reference and makes the handle invalid at once, though pending operations keep the object.
  void free_handle() {
    handle_table<T>.set(index_, nullptr);
    release();
  }

 protected:
  Object() : index_{handle_table<T>.add(as_derived())} {}
  explicit Object(Predefined place) : index_{place.index} { handle_table<T>.set(index_, as_derived()); }
  ~Object() { handle_table<T>.remove(index_); }

 private:
  // T is still being constructed, which the sanitizer would take for a bad cast.
  __attribute__((no_sanitize("vptr"))) T* as_derived() { return static_cast<T*>(this); }

  HandleIndex index_;
  mutable std::atomic<std::int32_t> references_{1};
};

// A counted reference to an Object.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T* object) : object_{object} {
    if (object_) object_->retain();
  }
  Ref(const Ref& other) : Ref{other.object_} {}
  Ref(Ref&& other) noexcept : object_{other.leak()} {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  // Takes over a reference that the caller owns.
  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  // Gives the reference away, as to a user's handle.
  T* leak() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

template <class T, class... Arguments>
Ref<T> make_ref(Arguments&&... arguments) {
  return Ref<T>::adopt(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace tutti
