//! Stores, calls and returns are observed one for one, and loads stay between them.

use crate::{miscompiled, proved, unproved};

const CALL: &str = "BL &f, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";

#[test]
fn stores_keep_their_order() {
    miscompiled(
        "liveins: $x0, $x1; {STRXui $x0, $x1, 0; STRXui $x1, $x0, 0|STRXui $x1, $x0, 0; STRXui $x0, $x1, 0};
         RET_ReallyLR",
    );
}

#[test]
fn a_plain_load_may_be_dropped_but_not_invented() {
    proved("liveins: $x0; {$x1 = LDRXui $x0, 0|}; RET_ReallyLR");
    miscompiled("liveins: $x0; {|$x1 = LDRXui $x0, 0}; RET_ReallyLR");
    miscompiled("liveins: $x0; $x1 = LDRXui $x0, {0|1}; RET_ReallyLR");
    unproved("liveins: $x0; STRXui $x0, $x0, 0; {|$x1 = LDRXui $x0, 0}; RET_ReallyLR");
    miscompiled("liveins: $x0; {$x1 = LDRXui $x0, 0 :: (volatile load (s64))|}; RET_ReallyLR");
}

#[test]
fn a_load_does_not_pass_a_store_that_may_alias_it() {
    miscompiled(
        "liveins: $x1, $x2, $x3; {$x0 = LDRXui $x1, 0|}; STRXui $x3, $x2, 0; {|$x0 = LDRXui $x1, 0};
         RET_ReallyLR implicit $x0",
    );
}

#[test]
fn a_call_sees_its_arguments_and_may_change_memory() {
    miscompiled(&format!(
        "liveins: $x0, $x1; {{$x0 = COPY $x1|}}; {CALL}, implicit $x0; RET_ReallyLR"
    ));
    miscompiled(&format!(
        "{{$x19 = LDRXui $sp, 0|}}; {CALL}; {{|$x19 = LDRXui $sp, 0}}; RET_ReallyLR implicit $x19"
    ));
}

#[test]
fn the_stack_pointer_is_observed_without_being_named() {
    miscompiled("{|$sp = SUBXri $sp, 16, 0}; RET_ReallyLR");
}

#[test]
fn saved_registers_are_observed_only_after_the_prologue() {
    let clobber =
        |prologue| format!("liveins: $x0, $x19; {prologue}; {{|$x19 = COPY $x0}}; RET_ReallyLR");
    proved(&clobber(""));
    miscompiled(&clobber("frame-setup STRXui $x19, $sp, 0"));
}

#[test]
fn debug_values_are_never_observed() {
    proved("liveins: $x0, $x1; DBG_VALUE {$x0|$x1}, $noreg; RET_ReallyLR");
}

#[test]
fn a_call_writes_the_link_register_even_if_it_does_not_say_so() {
    miscompiled(
        "liveins: $x0; {$x19|$lr} = COPY $x0; BL &f, csr_aarch64_aapcs, implicit $sp;
         $x0 = COPY {$x19|$lr}; RET_ReallyLR implicit $x0",
    );
}

#[test]
fn a_call_keeps_its_defs_of_preserved_registers_and_its_type_check() {
    unproved(&format!("{CALL}{{, implicit-def dead $x21|}}; RET_ReallyLR"));
    unproved(&format!("{CALL}{{, cfi-type 7|}}; RET_ReallyLR"));
}

#[test]
fn an_ordered_load_sees_a_value_of_its_own() {
    let loads = |result| {
        format!(
            "liveins: $x0; $x1 = LDRXui $x0, 0; $x2 = LDRXui $x0, 0 :: (volatile load (s64));
             $x0 = COPY {{$x2|{result}}}; RET_ReallyLR implicit $x0"
        )
    };
    proved(&loads("$x2"));
    unproved(&loads("$x1"));
    unproved(
        "liveins: $x0; {|$x1 = LDRXui $x0, 0}; $x0 = LDRXui $x0, 0 :: (load acquire (s64)); RET_ReallyLR",
    );
}

#[test]
fn an_atomic_access_keeps_its_scope() {
    unproved(
        "liveins: $x0; STRXui $x0, $x0, 0 :: (store {|syncscope(\"singlethread\") }monotonic (s64)); RET_ReallyLR",
    );
}

#[test]
fn the_zero_register_may_replace_a_virtual_operand_of_a_return() {
    proved("{%0:gpr64 = COPY $xzr|}; RET_ReallyLR implicit {%0|$xzr}");
}

#[test]
fn an_address_that_the_emulator_uses_itself_is_no_conflict() {
    proved("liveins: $x0; $x1 = MOVi64imm 6502237855127961664; STRXui $x0, $x1, 0; RET_ReallyLR");
}
