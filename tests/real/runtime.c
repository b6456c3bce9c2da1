// Thread-local storage, variable arguments, dynamic stacks, jump tables and tail calls.
#include <stdarg.h>

extern _Thread_local long shared_count;
static _Thread_local int own_count;
extern long consume(char *, long);

long count_both(long by, long other) {
  own_count += by;
  return (shared_count += other) + own_count + by;
}

double average(int count, ...) {
  va_list values, again;
  va_start(values, count);
  va_copy(again, values);
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += i % 2 ? va_arg(values, double) : va_arg(again, long);
  va_end(again);
  va_end(values);
  return sum / count;
}

double call_average(long a, double b) { return average(11, a, b, a, b, a, a, a, a, a, a, a) + b; }

long on_the_stack(long size, long rounds) {
  long total = 0;
  while (rounds--) {
    char scratch[size + rounds];
    _Alignas(64) char aligned[64];
    total += consume(scratch, total) + consume(aligned, size);
  }
  return total;
}

long calculate(const char *program, long a, long b) {
  for (;;) {
    long old = a;
    switch (*program++) {
    case 0: return a;
    case 1: a += b; break;
    case 2: a = b, b = old; break;
    case 3: case 7: continue;
    case 4: a = consume(0, b); break;
    case 5: b *= a; /* falls through */
    case 6: a = -b; break;
    case 8: a ^= b; break;
    case 9: b -= a; break;
    case 10: a <<= b; break;
    case 11: b = old * 3; break;
    case 12: a |= b; break;
    case 13: a = b; break;
    default: return consume(0, old);
    }
  }
}

long thread(const unsigned char *program, long a, long b) {
  static const void *const steps[] = {&&add, &&swap, &&stop};
  goto *steps[*program++];
add:
  a += b;
  goto *steps[*program++];
swap: {
  long old = a;
  a = b, b = old;
  goto *steps[*program++];
}
stop:
  return a - b;
}

long forward(long (*next)(long, long), long a, long b) { return next(b, a); }

_Float16 halves(_Float16 a, unsigned short bits, long double wide) {
  union { unsigned short bits; _Float16 value; } b = {bits};
  return a * b.value + (_Float16)(wide * wide);
}
