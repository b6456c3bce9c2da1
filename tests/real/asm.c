// Inline assembly: tied, early-clobber and fixed registers, memory operands and `asm goto`.
long tied(long a, long b, long *log) {
  long sum = a;
  __asm__("add %0, %0, %1" : "+r"(sum) : "r"(b));
  *log = a;
  __asm__("eor %0, %0, %1" : "+r"(b) : "r"(sum));
  return sum * a + b;
}

int early(int a, int b) {
  int low, high;
  __asm__ volatile("sub %w0, %w2, %w3\n\tadds %w1, %w2, %w3" : "=&r"(low), "=r"(high) : "r"(a), "r"(b) : "cc");
  return low * high + a;
}

long system_call(long number, long first, long second) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = second, x1 __asm__("x1") = first;
  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1) : "memory", "x9", "d8");
  return x0 + first;
}

float in_memory(float *cell, float value, int rounds) {
  while (rounds--)
    __asm__ volatile("ldr s0, %1\n\tfadd %s0, %s0, s0\n\tstr %s0, %1" : "+w"(value), "+Q"(*cell) : "i"(4) : "v0");
  return value;
}

int jumps(int a, int b, int rounds) {
  for (int i = 0; i < rounds; i++) {
    __asm__ goto("cbz %w0, %l1\n\ttbz %w0, #3, %l2" : : "r"(a) : : zero, clear);
    a += b;
    b = i;
  }
  a = 5;
clear:
  b *= a;
zero:
  return a - b;
}
