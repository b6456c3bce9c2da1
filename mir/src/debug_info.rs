//! The lines of source code that instructions come from.

use rustc_hash::FxHashMap;

use crate::name::unescape_name;
use crate::{Function, Instruction, Location, Module, Operand};

/// Scopes don't nest deeper than this before one names its file.
const MOST_SCOPES: usize = 64;

/// The debug information in a module's IR.
pub struct DebugInfo<'m> {
    /// The text of each node, by its name such as `!7`.
    nodes: FxHashMap<&'m str, &'m str>,
}

/// The value of `key` in a node such as `!DILocation(line: 3, scope: !9)`.
fn field<'t>(node: &'t str, key: &str) -> Option<&'t str> {
    let (_, rest) =
        ["(", " "].iter().find_map(|lead| node.split_once(&format!("{lead}{key}: ")))?;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split([',', ')']).next(),
    }
}

impl<'m> DebugInfo<'m> {
    /// It is empty for a module without any.
    pub fn of(module: &'m Module) -> Self {
        let lines = module.embedded_ir.iter().flat_map(|ir| ir.lines()).map(str::trim_start);
        let nodes =
            lines.filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = "));
        Self { nodes: nodes.collect() }
    }

    /// Such as `file.c:12`. An instruction that the compiler made up takes its nearest neighbour's.
    pub fn source_at(&self, function: &Function, at: Location) -> Option<String> {
        let code = &function.blocks[at.block].instructions;
        let (earlier, later) = code.split_at(at.index.min(code.len()));
        let nearest = later.iter().chain(earlier.iter().rev());
        nearest.filter(|own| !own.is_debug()).find_map(|own| self.source_of(own))
    }

    /// The name of the variable that a debug instruction describes.
    pub fn variable_of(&self, instruction: &Instruction) -> Option<String> {
        let texts = instruction
            .operands
            .iter()
            .filter_map(|own| if let Operand::Text(text) = own { Some(&**text) } else { None });
        let mut nodes = texts.map(|text| self.nodes.get(text).copied().unwrap_or(text));
        let name = field(nodes.find(|node| node.contains("!DILocalVariable("))?, "name")?;
        Some(unescape_name(&format!("\"{name}\"")))
    }

    fn source_of(&self, instruction: &Instruction) -> Option<String> {
        let (_, location) = instruction.trailer.as_deref()?.split_once("debug-location ")?;
        let name = location.split([' ', ',']).next()?;
        let location = self.nodes.get(name).copied().unwrap_or(location);
        let line = field(location, "line").filter(|line| *line != "0")?;
        let inner = |node: &&str| self.nodes.get(field(node, "scope")?).copied();
        let mut scopes = std::iter::successors(inner(&location), inner).take(MOST_SCOPES);
        let file = self.nodes.get(scopes.find_map(|scope| field(scope, "file"))?)?;
        Some(format!("{}:{line}", unescape_name(&format!("\"{}\"", field(file, "filename")?))))
    }
}
