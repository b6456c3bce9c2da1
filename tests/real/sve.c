// SVE: scalable vectors, their tuples, predicates, and the flags that predicates set.
#include <arm_neon.h>
#include <arm_sve.h>

void scale(double *to, const double *from, double by, long count) {
  long i = 0;
  svbool_t active = svwhilelt_b64(i, count);
  while (svptest_first(svptrue_b64(), active)) {
    svst1(active, to + i, svmla_x(active, svld1(active, to + i), svld1(active, from + i), by));
    i += svcntd();
    active = svwhilelt_b64(i, count);
  }
}

long length(const uint8_t *text) {
  long seen = 0;
  for (;;) {
    svsetffr();
    svuint8_t bytes = svldff1(svptrue_b8(), text + seen);
    svbool_t loaded = svrdffr(), ends = svcmpeq(loaded, bytes, 0);
    if (svptest_any(loaded, ends))
      return seen + svcntp_b8(loaded, svbrkb_z(loaded, ends));
    seen += svcntp_b8(loaded, loaded);
  }
}

int any_between(svbool_t active, svint32_t values, int low, int high) {
  svbool_t both = svand_z(active, svcmpgt(active, values, low), svcmplt(active, values, high));
  return svptest_any(active, both) + 2 * svptest_any(active, svcmpeq(active, values, 7));
}

void rotate_planes(float *points, long count) {
  for (long i = 0; i < count; i += svcntw()) {
    svbool_t active = svwhilelt_b32(i, count);
    svfloat32x3_t old = svld3(active, points + 3 * i);
    svst3(active, points + 3 * i, svcreate3(svget3(old, 2), svget3(old, 0), svget3(old, 1)));
  }
}

extern svint32_t refine(svbool_t, svint32_t);
extern void pause_for(int);
svint32_t across_calls(svbool_t active, svint32_t a, svint32_t b, int rounds) {
  while (rounds--) {
    svint32_t next = svsub_z(active, refine(active, b), a);
    a = b;
    b = next;
    if (rounds == 3)
      pause_for(svaddv(active, a));
  }
  return svsel(active, a, b);
}

float total(const float *values, int count, float start) {
  for (int i = 0; i < count; i += svcntw()) {
    svbool_t active = svwhilelt_b32(i, count);
    start = svadda(active, start, svld1(active, values + i));
  }
  return start;
}

svint32_t spread(int a, int b, int c, int d) { return svdupq_s32(a, b, c, d); }

void vectorised(int *restrict to, const short *restrict from, int count) {
  for (int i = 0; i < count; i++)
    to[i] += from[i] > 0 ? from[i] * 3 : i;
}
