; RUN: llc -enable-subreg-liveness -o - %s
;
; The coalescer puts the poison member into a lane that the load defines, and the allocator drops that.
target triple = "aarch64-unknown-linux-gnu"

define void @f(ptr noalias align 16 dereferenceable(384) %a0) personality ptr @__gcc_personality_v0 {
b0:
  %v0 = call { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } @llvm.aarch64.neon.ld1x4.v16i8.p0(ptr %a0)
  %v1 = extractvalue { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } %v0, 3
  invoke void @ext.void.v16i8(<16 x i8> %v1) to label %b1 unwind label %b2
b1:
  call void @llvm.aarch64.neon.st1x2.v16i8.p0(<16 x i8> poison, <16 x i8> %v1, ptr %a0)
  ret void
b2:
  %v2 = landingpad { ptr, i32 } cleanup
  ret void
}

declare i32 @__gcc_personality_v0(...)
declare void @ext.void.v16i8(<16 x i8>)
declare { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } @llvm.aarch64.neon.ld1x4.v16i8.p0(ptr)
declare void @llvm.aarch64.neon.st1x2.v16i8.p0(<16 x i8>, <16 x i8>, ptr)
