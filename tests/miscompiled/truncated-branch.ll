; RUN: llc -mtriple=aarch64-linux-gnu -global-isel -o - %s
;
; The low half of a value with only bit 40 set is zero. With GlobalISel, the freeze hides that until
; peephole-opt looks through the truncating copy and tests bit 40.
define i32 @low_half_is_zero(i64 %value, ptr %log) {
  %bit = and i64 %value, 1099511627776
  %frozen = freeze i64 %bit
  %low = trunc i64 %frozen to i32
  %is_zero = icmp eq i32 %low, 0
  br i1 %is_zero, label %zero, label %other
zero:
  store volatile i32 7, ptr %log
  ret i32 1
other:
  ret i32 2
}
