//! Calls, inline assembly and named registers.

use super::Builder;
use crate::instruction::{Call, Flag, Op, Operand};
use crate::types::{I64, Type};

/// The constraint of inline assembly for a register that holds a `ty`.
pub(super) fn register_class(ty: &Type) -> Option<char> {
    match ty {
        Type::Int(32 | 64) => Some('r'),
        Type::Float(_) | Type::Vector(..) if matches!(ty.bits(), 32 | 64 | 128) => Some('w'),
        _ => None,
    }
}

impl Builder<'_> {
    pub(super) fn convention(&mut self) -> &'static str {
        let version = self.generator.llvm_version;
        match self.pick(&[
            "fastcc",
            "preserve_mostcc",
            "preserve_allcc",
            "aarch64_vector_pcs",
            "swiftcc",
            "preserve_nonecc",
        ]) {
            "preserve_allcc" | "preserve_mostcc" if version < 17 => "",
            // It passes arguments in registers that may be reserved.
            "preserve_nonecc" if version < 19 || !self.generator.reserved.is_empty() => "",
            convention => convention,
        }
    }

    pub(super) fn emit_call(
        &mut self,
        mut call: Call,
        result: &Type,
        arguments: &[Operand],
    ) -> Operand {
        call.name_by_signature(result, arguments);
        self.out.emit(Op::Call(call), result, &arguments.iter().collect::<Vec<_>>())
    }

    pub(super) fn bare_call(&mut self) {
        self.emit_call(Call::to(""), &Type::Void, &[]);
    }

    /// A call of any convention. Its result is left to the caller.
    pub(super) fn some_call(&mut self) -> Operand {
        let mut call = Call::to("");
        if self.chance(35) {
            call.interface.convention = self.convention().into();
        }
        let types: Vec<_> =
            (0..self.pick(&[0, 0, 1, 1, 2, 3, 10])).map(|_| self.some_type()).collect();
        let arguments: Vec<_> = types.iter().map(|ty| self.operand(ty)).collect();
        call.interface.parameters = types.iter().map(|ty| self.extension_of(ty).into()).collect();
        if !types.is_empty() && call.interface.convention.is_empty() && self.chance(10) {
            call.interface.parameters.truncate(1);
            call.fixed = Some(1);
        }
        let result = match self.below(5) {
            0 | 1 => Type::Void,
            // A convention that preserves the second register of a result can't return it.
            2 if !call.interface.convention.starts_with("preserve") => {
                Type::of_fields([self.some_type(), self.some_type()])
            }
            _ => self.some_type(),
        };
        call.interface.result = self.extension_of(&result).into();
        self.emit_call(call, &result, &arguments)
    }

    pub(super) fn keep_result(&mut self, result: Operand) {
        match &result.ty {
            Type::Void => {}
            Type::Struct { fields, .. } => (0..fields.len()).for_each(|index| {
                let member = self.out.member(&result, index);
                self.keep(member);
            }),
            _ => self.keep(result),
        }
    }

    pub(super) fn call(&mut self) {
        let result = self.some_call();
        self.keep_result(result);
    }

    pub(super) fn tail_call(&mut self, argument: &Operand) -> Operand {
        // A stand-in makes nothing of an address.
        if argument.ty == Type::Pointer {
            return argument.clone();
        }
        let result = self.emit_call(Call::to(""), &argument.ty, std::slice::from_ref(argument));
        self.out.latest().flags.push(Flag::Tail);
        result
    }

    pub(super) fn assembly(&mut self) {
        let has_side_effects = self.chance(50);
        let ty = Some(self.some_type()).filter(|own| register_class(own).is_some()).unwrap_or(I64);
        let class = register_class(&ty).unwrap_or('r');
        let fixed = format!("{{x{}}}", self.below(9));
        let (text, constraints, result, inputs) = match self.below(6) {
            0 => (
                "",
                format!("={class},={class},1,0"),
                Type::of_fields([ty.clone(), ty.clone()]),
                vec![ty; 2],
            ),
            1 => ("", format!("=&{class},0,{class}"), ty.clone(), vec![ty; 2]),
            2 => ("mov $0, $1; add $0, $0, $2", "=&r,r,r".into(), I64, vec![I64; 2]),
            3 => ("eor $0, $0, $2", "=r,0,r,~{cc}".into(), I64, vec![I64; 2]),
            4 => (
                "mov $0, $1",
                self.pick(&[format!("={fixed},r"), format!("=r,{fixed}")]),
                I64,
                vec![I64],
            ),
            _ => ("", "~{memory}".into(), Type::Void, Vec::new()),
        };
        let inputs: Vec<_> = inputs.iter().map(|ty| self.operand(ty)).collect();
        let call = Call::assembly(text, &constraints, has_side_effects || result == Type::Void);
        let result = self.out.emit(Op::Call(call), &result, &inputs.iter().collect::<Vec<_>>());
        self.keep_result(result);
    }

    /// Leaves few registers for the values that live across it.
    pub(super) fn pressure(&mut self) {
        let mut clobbers = Vec::new();
        for (bank, count) in [('x', 29), ('v', 32)] {
            let spared = self.pick(&[0, 0, 1, 2, 4, 32]);
            let first = self.below(count);
            // A frame may need x19 as its base.
            let is_free = |number: &usize| {
                bank == 'v' || *number != 19 && !self.generator.reserved.contains(&(*number as u8))
            };
            let lost = (0..count)
                .filter(|number| (number + count - first) % count >= spared)
                .filter(is_free);
            clobbers.extend(lost.map(|number| format!("~{{{bank}{number}}}")));
        }
        self.out.emit(Op::Call(Call::assembly("", &clobbers.join(","), true)), &Type::Void, &[]);
    }

    pub(super) fn named_register(&mut self) {
        // A call may destroy any other register, even a reserved one.
        let kept: Vec<_> =
            self.generator.reserved.iter().filter(|number| **number >= 20).take(2).collect();
        if kept.is_empty() {
            return self.arithmetic();
        }
        let name = format!("x{}", self.pick(&kept));
        if self.chance(35) {
            let value = self.out.read_register(&name);
            return self.keep(value);
        }
        let value = match self.below(4) {
            0 => self.loaded(&I64),
            1 => self.computed(&I64),
            _ => self.operand(&I64),
        };
        let between = self.below(2);
        self.steps(between);
        self.out.write_register(&name, &value);
    }
}
