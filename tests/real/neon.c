// NEON register tuples: structure loads and stores, lanes, table lookups and tied operands.
#include <arm_neon.h>

void swap_channels(uint8_t *pixels, int count) {
  for (int i = 0; i < count; i += 48) {
    uint8x16x3_t rgb = vld3q_u8(pixels + i);
    uint8x16x3_t bgr = {{rgb.val[2], rgb.val[1], rgb.val[0]}};
    vst3q_u8(pixels + i, bgr);
  }
}

uint8x16_t look_up_twice(const uint8_t *table, uint8x16_t keys, uint8x16_t spare, int rounds) {
  uint8x16x4_t rows = vld1q_u8_x4(table);
  while (rounds--) {
    keys = vqtbl4q_u8(rows, keys);
    rows.val[rounds & 1 ? 1 : 2] = spare;
    spare = vqtbx2q_u8(spare, (uint8x16x2_t){{rows.val[3], keys}}, rows.val[0]);
  }
  return veorq_u8(keys, spare);
}

float32x2x2_t gather_lanes(const float *from, float32x2x2_t pair, float *to) {
  pair = vld2_lane_f32(from, pair, 1);
  float32x2x2_t swapped = {{pair.val[1], pair.val[0]}};
  vst2_lane_f32(to, swapped, 0);
  return pair;
}

float32x4_t horner(const float32x4_t *terms, float32x4_t x, int count, float *log) {
  float32x4_t sum = vdupq_n_f32(1), previous = x;
  for (int i = 0; i < count; i++) {
    float32x4_t next = vfmaq_f32(terms[i], sum, x);
    log[i] = vaddvq_f32(vfmsq_laneq_f32(previous, next, sum, 2));
    previous = sum;
    sum = next;
  }
  return vbslq_f32(vcgtq_f32(sum, previous), sum, previous);
}

uint8x16_t encrypt(uint8x16_t block, const uint8x16_t *keys, uint8x16_t *trace) {
  for (int round = 0; round < 3; round++) {
    trace[round] = block;
    block = vaesmcq_u8(vaeseq_u8(block, keys[round]));
  }
  return vaeseq_u8(block, trace[1]);
}

extern void pause_for(int);
int16x8_t across_a_call(int16x8_t wide, int16x4_t narrow) {
  pause_for(vget_lane_s16(narrow, 1));
  return vqrdmulhq_lane_s16(vcombine_s16(narrow, vget_high_s16(wide)), narrow, 3);
}
