// Atomics, with register pairs for 128 bits.
#include <stdatomic.h>

int raise_to(atomic_int *cell, int floor) {
  int seen = atomic_load_explicit(cell, memory_order_relaxed);
  while (seen < floor && !atomic_compare_exchange_weak(cell, &seen, floor)) {}
  return seen;
}

long hand_over(atomic_long *ticket, atomic_char *flag, long *data, long value) {
  long mine = atomic_fetch_add_explicit(ticket, 1, memory_order_acquire);
  data[mine] = value;
  atomic_thread_fence(memory_order_seq_cst);
  atomic_store_explicit(flag, 1, memory_order_release);
  return atomic_exchange(ticket, value) + atomic_load(flag) + mine;
}

__int128 swap_halves(_Atomic __int128 *cell, __int128 old) {
  while (!atomic_compare_exchange_strong(cell, &old, (unsigned __int128)old >> 64 | old << 64)) {}
  return old;
}

unsigned drain(volatile unsigned *port, int count) {
  unsigned last = 0, before = 0;
  while (count--) {
    before = last;
    last = *port;
  }
  return last - before;
}
