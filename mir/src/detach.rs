//! Cuts functions loose from the LLVM IR of their module.

use crate::name::{split_name, split_target_flags};
use crate::parse::embedded;
use crate::yaml::{Node, Value};
use crate::{Declaration, Function, Instruction, Module, Operand, Operation, StackRef};

/// Lists whose entries refer to globals or to debug information.
const ABOUT_IR: [&str; 6] = [
    "callSites",
    "calledGlobals",
    "debugValueSubstitutions",
    "entry_values",
    "machineMetadataNodes",
    "prefetch-targets",
];

impl Module {
    /// The least IR with which llc loads `functions`, if they have none but their stack objects have names.
    /// Each name is that of an `alloca`.
    pub fn implied_ir<'f>(functions: impl Iterator<Item = &'f Function> + Clone) -> Option<String> {
        let has_names =
            |own: &Function| own.attribute("stack").is_some_and(|all| all.contains(" name: "));
        let allocas = |function: &Function| {
            let objects =
                function.tree("stack").map(|all| all.items().to_vec()).unwrap_or_default();
            let alloca = |object: &Node| {
                let [name, size] = ["name", "size"].map(|key| object.get(key).and_then(Node::text));
                Some(format!(
                    "    %{} = alloca [{} x i8]\n",
                    name.filter(|own| is_plain(own))?,
                    size?
                ))
            };
            objects.iter().filter_map(alloca).collect::<String>()
        };
        let definition = |own: &Function| {
            format!("  define void @{}() {{\n{}    unreachable\n  }}\n", own.name, allocas(own))
        };
        let is_needed = functions.clone().any(|own| has_names(own) && !allocas(own).is_empty());
        (is_needed && functions.clone().all(|own| is_plain(&own.name)))
            .then(|| functions.map(definition).collect())
    }

    /// The same code, with IR that any version of llc reads: it only defines each function, with
    /// the triple, the calling convention and the attributes that it had.
    ///
    /// `None` if the IR doesn't define them all.
    pub fn with_outline_of_ir(&self) -> Option<Self> {
        let names: Vec<_> = self.functions.iter().map(|function| &*function.name).collect();
        let outline = embedded::outline(self.embedded_ir.as_deref()?, &names)?;
        let mut functions = self.functions.clone();
        functions.iter_mut().for_each(Function::drop_references_to_ir);
        Some(Self { embedded_ir: Some(outline.into()), functions })
    }
}

impl Function {
    /// Makes it a function that llc loads without any IR.
    ///
    /// Globals become external symbols. Debug information goes, and so does what memory operands
    /// say of pointers. So do the attributes of its IR, which may have reserved registers.
    pub fn detach(&mut self) {
        self.declaration = Declaration::default();
        self.drop_references_to_ir();
    }

    fn drop_references_to_ir(&mut self) {
        self.attributes.retain(|attribute| !ABOUT_IR.contains(&&*attribute.key));
        for attribute in &mut self.attributes {
            attribute.retain_entries(|key, value| {
                drop_object_name(value);
                key != "name" && !key.starts_with("debug-info-")
            });
        }
        for block in &mut self.blocks {
            block.change_attributes(false, |attribute| match split_name(attribute).0 {
                "ir-block-address-taken" => Some("machine-block-address-taken".into()),
                _ => (!attribute.starts_with('%')).then(|| attribute.into()),
            });
            block.instructions.retain(|instruction| !instruction.is_debug());
            block.instructions.iter_mut().for_each(Instruction::drop_references_to_ir);
        }
    }
}

/// Whether the IR spells `name` without quotes.
fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic()) && split_name(name).1.is_empty()
}

/// `%stack.0.name` becomes `%stack.0`.
fn drop_object_name(value: &mut Node) {
    if let Value::Scalar(text) = &mut value.value
        && let Some((object, _)) = StackRef::read(text)
    {
        *text = object.to_string();
    }
}

impl Instruction {
    fn drop_references_to_ir(&mut self) {
        if self.operation() == Operation::Annotation {
            let text = self.trailer.as_deref().unwrap_or_default();
            let end = ["debug-location ", " :: "].iter().filter_map(|word| text.find(word)).min();
            self.trailer =
                Some(text[..end.unwrap_or(text.len())].trim_end_matches([' ', ',']).into());
            return;
        }
        let is_own = |item: &&str| !item.is_empty() && !item.contains(['!', '@']);
        let metadata: Vec<_> = self.split_trailer().0.split(", ").filter(is_own).collect();
        let accesses: Vec<_> = self.memory_operands().map(|access| access.without_ir()).collect();
        self.set_trailer(&metadata.join(", "), &accesses);
        self.operands.retain(|own| !matches!(own, Operand::Text(text) if text.starts_with('!')));
        for operand in &mut self.operands {
            let object = operand.stack_object();
            let (Operand::Symbol(text) | Operand::Text(text)) = operand else { continue };
            let (flags, address) = split_target_flags(text);
            *text = match (object, address.strip_prefix('@')) {
                (Some(object), _) => object.to_string().into(),
                (_, Some(global)) if global.starts_with(|c: char| c.is_ascii_digit()) => {
                    format!("{flags}&unnamed{global}").into()
                }
                (_, Some(global)) => format!("{flags}&{global}").into(),
                _ if address.starts_with("blockaddress(") => {
                    let name = address.replace(|c: char| !c.is_ascii_alphanumeric(), "");
                    format!("{flags}&{name}").into()
                }
                _ => continue,
            };
        }
    }
}
