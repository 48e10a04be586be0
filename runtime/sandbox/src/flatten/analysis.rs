//! What a component's code can change, and which of its functions only pass a call on.

use std::collections::{BTreeMap, BTreeSet};

use wasmparser::Operator;

use super::adapters;
use super::core_module::all;
use super::instance::{Instance, Result};
use super::wiring::Wiring;
use crate::abi::HOST_FUNCTIONS;

/// A function that only calls an import through a table. `wit-component` makes one for each import that takes or
/// returns a list or a text.
#[derive(Clone, Copy)]
pub(super) struct Forwarder {
    pub target: u32,
    pub parameters: usize,
}

pub(super) struct Analysis {
    /// False if the code can grow a table or drop a segment.
    pub can_be_reset: bool,
    /// Whether the tables hold the same whenever any code runs. They are then filled only once.
    pub has_constant_tables: bool,
    /// The functions that `ref.func` names, which a module must declare.
    pub referenced_functions: BTreeSet<u32>,
    pub forwarders: BTreeMap<u32, Forwarder>,
}

/// The elements of each table.
type Tables = Vec<Vec<Option<u32>>>;

impl Analysis {
    pub fn of(wiring: &Wiring<'_>) -> Result<Self> {
        let mut can_be_reset = true;
        let mut writes_tables = false;
        let mut referenced_functions = BTreeSet::new();
        for instance in &wiring.instances {
            for body in &instance.module.bodies {
                for operator in body.get_operators_reader()? {
                    use Operator::*;
                    match operator? {
                        TableGrow { .. } => {
                            can_be_reset = false;
                            writes_tables = true;
                        }
                        DataDrop { .. } | ElemDrop { .. } => can_be_reset = false,
                        TableSet { .. } | TableFill { .. } | TableCopy { .. } | TableInit { .. } => {
                            writes_tables = true
                        }
                        RefFunc { function_index } => {
                            referenced_functions.insert(instance.functions[function_index as usize]);
                        }
                        _ => {}
                    }
                }
            }
        }
        let tables = if writes_tables { None } else { filled_tables(wiring)? };
        let mut forwarders = BTreeMap::new();
        if let Some(tables) = &tables {
            for instance in &wiring.instances {
                forwarders.extend(find_forwarders(wiring, instance, tables)?);
            }
        }
        Ok(Self { can_be_reset, has_constant_tables: tables.is_some(), referenced_functions, forwarders })
    }
}

/// The tables after all active segments, unless one of those traps or a start function could see them unfinished.
fn filled_tables(wiring: &Wiring<'_>) -> Result<Option<Tables>> {
    let mut tables = Tables::new();
    let mut has_run_code = false;
    for instance in &wiring.instances {
        tables.extend(instance.module.tables.iter().map(|table| vec![None; table.initial as usize]));
        for segment in &instance.module.elements {
            let Some((table, offset)) = instance.destination(segment)? else { continue };
            let items = instance.items(segment)?;
            let destination = tables[table as usize]
                .get_mut(offset as usize..)
                .and_then(|rest| rest.get_mut(..items.len()));
            match destination {
                Some(destination) if !has_run_code => destination.copy_from_slice(&items),
                _ => return Ok(None),
            }
        }
        has_run_code |= instance.module.start.is_some();
    }
    Ok(Some(tables))
}

/// The functions of a module that has nothing but forwarders. Such a module's logical stack can never fill up, so
/// a caller may skip them.
fn find_forwarders(
    wiring: &Wiring<'_>,
    instance: &Instance<'_>,
    tables: &Tables,
) -> Result<Vec<(u32, Forwarder)>> {
    let mut found = Vec::new();
    for (defined, body) in instance.module.bodies.iter().enumerate() {
        let signature = instance.module.signature(defined);
        let parameters = signature.params().len();
        let operators = all(body.get_operators_reader()?)?;
        let Some((
            arguments,
            [Operator::I32Const { value }, Operator::CallIndirect { type_index, table_index }, Operator::End],
        )) = operators.split_at_checked(parameters)
        else {
            return Ok(Vec::new());
        };
        let passes_arguments_on = (0..)
            .zip(arguments)
            .all(|(local_index, argument)| *argument == Operator::LocalGet { local_index });
        let table = &tables[instance.tables[*table_index as usize] as usize];
        let target = table.get(value.cast_unsigned() as usize).copied().flatten();
        let lowered = wiring.lowered.iter().find(|lowered| Some(lowered.function) == target);
        match lowered {
            Some(lowered)
                if passes_arguments_on
                    && instance.module.types[*type_index as usize] == *signature
                    && adapters::guest_signature(&HOST_FUNCTIONS[lowered.import]) == *signature =>
            {
                let function = instance.functions[instance.imported_functions() + defined];
                found.push((function, Forwarder { target: lowered.function, parameters }));
            }
            _ => return Ok(Vec::new()),
        }
    }
    Ok(found)
}
