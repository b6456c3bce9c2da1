//! Debug users.

use expect_test::expect;

use crate::{PLAIN, check};

#[test]
fn user_of_an_erased_copy_takes_the_source() {
    check(
        PLAIN,
        "liveins: $x1
         %x8 = COPY %x1
         DBG_VALUE $w8, $noreg
         %x0 = ADDXri %x8, 2, 0
         RET implicit $x0",
        expect![[r#"
            DBG_VALUE $w1, $noreg
            %x0 = ADDXri %x1, 2, 0
            RET implicit $x0
        "#]],
    );
}

#[test]
fn user_of_a_lost_value_takes_no_register() {
    check(
        PLAIN,
        "liveins: $x1
         %x8 = COPY %x1
         $x1 = MOVZXi 1, 0
         DBG_VALUE $x8, $noreg
         RET implicit $x1",
        expect![[r#"
            $x1 = MOVZXi 1, 0
            DBG_VALUE $noreg, $noreg
            RET implicit $x1
        "#]],
    );
}

#[test]
fn users_follow_a_retargeted_def() {
    check(
        PLAIN,
        "liveins: $x0, $x1
         %x8 = ADDXri %x1, 5, 0
         DBG_VALUE $x8, $noreg
         DBG_VALUE $x0, $noreg
         %x0 = COPY %x8
         DBG_VALUE $x8, $noreg
         DBG_VALUE $x1, $noreg
         RET implicit $x0",
        expect![[r#"
            %x0 = ADDXri %x1, 5, 0
            DBG_VALUE $x0, $noreg
            DBG_VALUE $noreg, $noreg
            DBG_VALUE $x0, $noreg
            DBG_VALUE $x1, $noreg
            RET implicit $x0
        "#]],
    );
}
