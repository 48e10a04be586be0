//! The WIT, and whether a component's imports and exports agree with it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::LazyLock;

use wasmparser::component_types::{
    ComponentDefinedType, ComponentEntityType, ComponentFuncTypeId, ComponentValType,
};
use wasmparser::types::Types;
use wit_parser::{Function, Resolve, Type, TypeDefKind, WorldId, WorldItem};

use crate::refusal::Refusal;

const PACKAGE: &str = "modstep:sim";

/// Signatures, written out, by the function's name.
type Signatures = BTreeMap<String, String>;

pub(crate) struct World {
    pub resolve: Resolve,
    pub id: WorldId,
    interfaces: BTreeMap<String, Signatures>,
    exports: Signatures,
}

pub(crate) static WORLD: LazyLock<World> = LazyLock::new(|| {
    let mut resolve = Resolve::default();
    let package = resolve.push_str("modstep.wit", modstep_wit::WIT);
    let id = package.and_then(|package| resolve.select_world(&[package], Some("simulation")));
    let id = id.expect("our own WIT is valid");
    let entry = |function: &Function| {
        let parameters = function.params.iter().map(|parameter| wit_type(&resolve, parameter.ty));
        (function.name.clone(), signature(parameters, function.result.map(|ty| wit_type(&resolve, ty))))
    };
    let interfaces = resolve.interfaces.iter().filter_map(|(_, interface)| {
        Some((interface.name.clone()?, interface.functions.values().map(entry).collect()))
    });
    let exports = resolve.worlds[id].exports.values().filter_map(|item| match item {
        WorldItem::Function(function) => Some(entry(function)),
        _ => None,
    });
    let interfaces = interfaces.collect();
    let exports = exports.collect();
    World { resolve, id, interfaces, exports }
});

impl World {
    /// The functions of an imported interface.
    fn interface(&self, import: &str) -> Option<&Signatures> {
        self.interfaces.get(interface_name(import)?)
    }

    pub fn offers(&self, import: &str) -> bool {
        self.interface(import).is_some()
    }

    /// Checks the types of a valid component's imports. Those that are not offered at all are skipped.
    pub fn check_imports(&self, types: &Types, imports: &[&str], refusals: &mut Vec<Refusal>) {
        for &import in imports {
            let Some(offered) = self.interface(import) else { continue };
            let ty = types.component_item_for_import(import).map(|item| item.ty);
            let Some(ComponentEntityType::Instance(instance)) = ty else {
                refusals.push(mismatch(format_args!("the import `{import}` is not an interface")));
                continue;
            };
            for (name, item) in &types[instance].exports {
                match (item.ty, offered.get(name)) {
                    (ComponentEntityType::Type { .. }, _) => {}
                    (ComponentEntityType::Func(function), Some(wanted)) => {
                        let what = format_args!("the import `{name}` of `{import}`");
                        refusals.extend(compare(what, &signature_of(types, function), wanted));
                    }
                    _ => refusals.push(unknown_import(import, Some(name))),
                }
            }
        }
    }

    /// Checks a valid component's exports. Further ones are left alone: a later host may look for them.
    pub fn check_exports(&self, types: &Types, refusals: &mut Vec<Refusal>) {
        for (name, wanted) in &self.exports {
            refusals.extend(match types.component_item_for_export(name).map(|item| item.ty) {
                Some(ComponentEntityType::Func(function)) => {
                    compare(format_args!("the export `{name}`"), &signature_of(types, function), wanted)
                }
                _ => Some(missing_export(name)),
            });
        }
    }

    pub fn export_names(&self) -> impl Iterator<Item = &str> {
        self.exports.keys().map(String::as_str)
    }
}

/// The interface of our package that an import names. Any version 1.x will do, since versions only add.
pub(crate) fn interface_name(import: &str) -> Option<&str> {
    let (name, version) = import.strip_prefix(PACKAGE)?.strip_prefix('/')?.split_once("@1.")?;
    let (minor, patch) = version.split_once('.')?;
    minor.parse::<u32>().and(patch.parse::<u32>()).ok()?;
    Some(name)
}

pub(crate) fn missing_export(name: &str) -> Refusal {
    Refusal::new(
        format_args!("the code does not export the function `{name}`"),
        "list the mod's tables and systems in `export!`; without the SDK, export what wit/modstep.wit names",
    )
}

pub(crate) fn unknown_import(module: &str, name: Option<&str>) -> Refusal {
    let import = name.map_or_else(|| format!("`{module}`"), |name| format!("`{name}` from `{module}`"));
    if module.starts_with("wasi") {
        Refusal::new(
            format_args!("the code imports {import}, but mods get no WASI"),
            "build for wasm32-unknown-unknown, and use no files, clocks, network or system randomness",
        )
    } else if module.starts_with(PACKAGE) {
        Refusal::new(
            format_args!("the code imports {import}, which this version of modstep does not offer"),
            "update modstep, or build the mod with this version's SDK",
        )
    } else {
        Refusal::new(
            format_args!("the code imports {import}, which modstep does not offer"),
            "remove what needs it: a mod can import only what wit/modstep.wit lists",
        )
    }
}

pub(crate) fn mismatch(message: impl Display) -> Refusal {
    Refusal::new(message, "follow wit/modstep.wit, or build the mod with this version's SDK")
}

fn compare(what: impl Display, found: &str, wanted: &str) -> Option<Refusal> {
    (found != wanted).then(|| mismatch(format_args!("{what} is `{found}`, but must be `{wanted}`")))
}

fn signature(parameters: impl Iterator<Item = String>, result: Option<String>) -> String {
    let result = result.map(|ty| format!(" -> {ty}")).unwrap_or_default();
    format!("func({}){result}", parameters.collect::<Vec<_>>().join(", "))
}

fn signature_of(types: &Types, function: ComponentFuncTypeId) -> String {
    let function = &types[function];
    let parameters = function.params.iter().map(|&(_, ty)| component_type(types, ty, 0));
    signature(parameters, function.result.map(|ty| component_type(types, ty, 0)))
}

fn wit_type(resolve: &Resolve, ty: Type) -> String {
    let Type::Id(id) = ty else { return format!("{ty:?}").to_lowercase() };
    match &resolve.types[id].kind {
        TypeDefKind::Type(inner) => wit_type(resolve, *inner),
        TypeDefKind::List(inner) => format!("list<{}>", wit_type(resolve, *inner)),
        TypeDefKind::Option(inner) => format!("option<{}>", wit_type(resolve, *inner)),
        other => other.as_str().to_owned(),
    }
}

fn component_type(types: &Types, ty: ComponentValType, depth: u32) -> String {
    let inner = |ty| component_type(types, ty, depth + 1);
    match ty {
        ComponentValType::Primitive(primitive) => primitive.to_string(),
        ComponentValType::Type(id) => match types[id] {
            ComponentDefinedType::Primitive(primitive) => primitive.to_string(),
            ComponentDefinedType::List { element, .. } if depth < 4 => format!("list<{}>", inner(element)),
            ComponentDefinedType::Option { ty, .. } if depth < 4 => format!("option<{}>", inner(ty)),
            _ => "...".to_owned(),
        },
    }
}
