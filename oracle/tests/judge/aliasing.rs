//! Accesses that only the IR keeps apart.

use crate::{miscompiled, proved, unproved};

/// Stores through `%a` and `%b` that change places. `ir` is the function's head and body.
fn swapped(ir: &str, [first, second]: [&str; 2]) -> String {
    let [first, second] = [("$x2, $x0", first), ("$x3, $x1", second)]
        .map(|(operands, place)| format!("STRXui {operands}, 0 :: (store (s64) into {place})"));
    let ir: String = ir.split(';').map(|line| format!("ir {}\n", line.trim())).collect();
    format!(
        "ir @g = global [4 x i64] zeroinitializer, align 8; ir @h = global i32 0, align 4
         ir declare void @keep(ptr); ir declare void @look(ptr nocapture); ir declare noalias ptr @new()
         {ir}; ir ret void; ir >
         ir !0 = !<!\"root\">; ir !1 = !<!\"char\", !0, i64 0>
         ir !2 = !<!\"int\", !1, i64 0>; ir !3 = !<!\"float\", !1, i64 0>
         ir !4 = !<!1, !1, i64 0>; ir !5 = !<!2, !2, i64 0>; ir !6 = !<!3, !3, i64 0>
         liveins: $x0, $x1, $x2, $x3; {{{first}|{second}}}; {{{second}|{first}}}; RET_ReallyLR"
    )
}

const BOTH: [&str; 2] = ["%ir.a", "%ir.b"];
const PLAIN: &str = "define void @f(ptr %a, ptr %b) <";

#[test]
fn two_names_promise_nothing() {
    miscompiled(&swapped(PLAIN, BOTH));
    proved(&swapped("define void @f(ptr noalias %a, ptr %b) <", BOTH));
}

#[test]
fn types_keep_accesses_apart_unless_one_holds_the_other() {
    proved(&swapped(PLAIN, ["%ir.a, !tbaa !5", "%ir.b, !tbaa !6"]));
    unproved(&swapped(PLAIN, ["%ir.a, !tbaa !5", "%ir.b, !tbaa !4"]));
    unproved(&swapped(PLAIN, ["%ir.a, !tbaa !5", "%ir.b, !tbaa !5"]));
    miscompiled(&swapped(PLAIN, ["%ir.a, !tbaa !5", "%ir.b"]));
}

#[test]
fn offsets_from_one_pointer_are_added_up() {
    let at = |bytes: u8| {
        swapped(
            &format!("define void @f(ptr %a) <; %b = getelementptr i8, ptr %a, i64 {bytes}"),
            BOTH,
        )
    };
    proved(&at(8));
    miscompiled(&at(7));
}

#[test]
fn a_loaded_pointer_reaches_only_what_has_escaped() {
    let after = |object: &str, step: &str| {
        let derived = "%d = getelementptr i8, ptr %a, i64 8";
        swapped(
            &format!(
                "define void @f(ptr %p) <; %a = {object}; {derived}; {step}; %b = load ptr, ptr %p"
            ),
            BOTH,
        )
    };
    for object in ["alloca [2 x i64], align 8", "call ptr @new()"] {
        proved(&after(object, "call void @look(ptr %d)"));
        proved(&after(object, "store ptr %p, ptr %d"));
        unproved(&after(object, "call void @keep(ptr %d)"));
        unproved(&after(object, "store ptr %d, ptr %p"));
        unproved(&after(object, "%i = ptrtoint ptr %d to i64"));
    }
}

#[test]
fn a_thread_s_variable_is_that_variable() {
    let beside = |callee: &str, other: &str| {
        let ir = format!(
            "declare ptr @{callee}(ptr); define void @f() <; %a = call ptr @{callee}(ptr @g); %b = {other}"
        );
        swapped(&ir, BOTH)
    };
    let (intrinsic, local) =
        ("llvm.threadlocal.address.p0", "alloca i64, align 8; call void @keep(ptr %b)");
    proved(&beside(intrinsic, local));
    unproved(&beside("address", local));
    unproved(&beside(intrinsic, &format!("call ptr @{intrinsic}(ptr @g)")));
}

#[test]
fn an_access_stays_within_its_object() {
    proved(&swapped(PLAIN, ["%ir.a", "@h"]));
    unproved(&swapped(PLAIN, ["%ir.a", "@g"]));
    let field = |flag: &str, bytes: u8| {
        let ir =
            format!("define void @f(ptr %p) <; %a = getelementptr {flag}i8, ptr %p, i64 {bytes}");
        swapped(&ir, ["%ir.a", "@g"])
    };
    proved(&field("inbounds ", 8));
    unproved(&field("inbounds ", 7));
    unproved(&field("", 8));
}
