//! What each parameter of a system stands for.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{
    Attribute, FnArg, GenericArgument, Meta, Pat, PatType, Path, PathArguments, Result, Token, Type,
    parse_quote_spanned,
};

use crate::describe::DescriptionCode;
use crate::options::{fail, name, text};

const WORDS: [&str; 11] =
    ["column", "id", "via", "add", "of", "setting", "local", "picked", "ui", "neighbours", "at"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Value,
    Shared,
    Mutable,
}

pub enum Source {
    Cx,
    Id,
    Column(Ident),
    Via {
        via: Ident,
        column: Ident,
        optional: bool,
    },
    Add {
        via: Ident,
        column: Ident,
    },
    Single {
        table: Path,
        column: Ident,
    },
    Setting(String),
    /// A column in the squares around a square of a grid.
    Neighbours(Ident),
    /// The coordinates of a square of a grid.
    At,
    Viewer(ViewerSource),
}

/// What a panel or a view gets from its viewer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ViewerSource {
    Local,
    Picked,
    Ui,
}

pub struct Parameter {
    pub source: Source,
    pub passing: Passing,
    /// The type without its `&`, `&mut` or `Option`. For a slice it is the `Vec`, and for `str` it is `String`.
    pub value: Type,
    /// Whether it is an `Option` of a reference to a slice or to `str`.
    pub is_borrowed_option: bool,
}

impl Parameter {
    /// Takes the SDK's attribute off the parameter.
    pub fn parse(argument: &mut FnArg, has_table: bool) -> Result<Self> {
        let FnArg::Typed(argument) = argument else { return fail(argument, "a system is a free function") };
        let is_ours = |attribute: &mut Attribute| WORDS.iter().any(|word| attribute.path().is_ident(word));
        let attributes: Vec<_> = argument.attrs.extract_if(.., is_ours).collect();
        if let Some(second) = attributes.get(1) {
            return fail(second, "a parameter has one source; to name its column, write `#[via(home.food)]`");
        }
        let (passing, mut value) = match ungrouped(&argument.ty) {
            Type::Reference(to) if to.mutability.is_some() => (Passing::Mutable, ungrouped(&to.elem)),
            Type::Reference(to) => (Passing::Shared, ungrouped(&to.elem)),
            value => (Passing::Value, value),
        };
        let mut source = match attributes.first() {
            Some(attribute) => attributed(attribute, argument)?,
            None if last_segment(value).is_some_and(|segment| segment.ident == "Cx") => Source::Cx,
            None => match own_name(argument)? {
                name if name == "id" => Source::Id,
                name => Source::Column(name),
            },
        };
        let mut is_borrowed_option = false;
        if let (Source::Via { optional, .. }, Some(inner)) = (&mut source, optional(value)) {
            *optional = true;
            value = ungrouped(inner);
            if let Type::Reference(to) = value {
                is_borrowed_option = true;
                value = ungrouped(&to.elem);
            }
        }
        if let Source::Neighbours(_) = source {
            let Some(inner) = argument_of(value, "Neighbours") else {
                return fail(value, "write `Neighbours<Fx>`, with the type of the column");
            };
            value = inner;
        }
        let mistake = match (&source, passing) {
            (Source::Cx, Passing::Value) => "write `&mut Cx`",
            (Source::Cx | Source::Column(_) | Source::Viewer(_), _) => "",
            (Source::Add { .. }, Passing::Mutable) => "",
            (Source::Add { .. }, _) => "an `#[add]` parameter is `&mut Fx` or `&mut i64`",
            (Source::Via { .. }, Passing::Mutable) => "`#[via]` only reads; use `#[add]`, or `cx.set`",
            (Source::Single { .. }, Passing::Mutable) => "`#[of]` only reads; use `cx.set` or `cx.add`",
            (_, Passing::Mutable) => "a system cannot change this; remove the `&mut`",
            _ => "",
        };
        if !mistake.is_empty() {
            return fail(&argument.ty, mistake);
        }
        if !has_table
            && !matches!(source, Source::Cx | Source::Single { .. } | Source::Setting(_) | Source::Viewer(_))
        {
            return fail(&argument.pat, "this system has no table: name one first, as in `#[system(Herd)]`");
        }
        Ok(Self { source, passing, value: owned(value), is_borrowed_option })
    }

    /// Whether the description lists it. The entity is listed apart, as serial systems get it anyway.
    pub fn is_listed(&self) -> bool {
        !matches!(self.source, Source::Cx | Source::Id | Source::At | Source::Viewer(_))
    }

    pub fn is(&self, source: ViewerSource) -> bool {
        matches!(self.source, Source::Viewer(own) if own == source)
    }

    /// Whether the system gives it back to the host.
    pub fn is_written(&self) -> bool {
        self.is_listed() && self.passing == Passing::Mutable
    }

    pub fn describe(&self, table: Option<&Path>, script: &mut DescriptionCode) {
        let kind = match &self.source {
            Source::Viewer(ViewerSource::Local) => {
                let value = &self.value;
                script.call(quote_spanned!(value.span()=> include_local::<#value>()));
                return;
            }
            Source::Cx | Source::Id | Source::At | Source::Viewer(_) => return,
            Source::Setting(name) => {
                script.text(&format!("{{ kind = \"setting\", name = \"{name}\", type = "));
                script.value_type(&self.value).text(" },\n");
                return;
            }
            Source::Column(_) if self.is_written() => "write",
            Source::Column(_) => "read",
            Source::Neighbours(_) => "neighbours",
            Source::Via { optional: true, .. } => "via-option",
            Source::Via { .. } => "via",
            Source::Add { .. } => "add",
            Source::Single { .. } => "single",
        };
        script.text(&format!("{{ kind = \"{kind}\", "));
        match (&self.source, table) {
            (Source::Via { via, .. } | Source::Add { via, .. }, Some(table)) => {
                let via = handle(table, via);
                script.text("via = ").call(quote!(number(#via.id() as i64))).text(", ");
            }
            (Source::Single { table, .. }, _) => {
                script.call(quote_spanned!(table.span()=> include_singleton::<#table>()));
            }
            _ => {}
        }
        let value = &self.value;
        let handle = self.handle(table);
        let id = quote_spanned!(value.span()=> ::modstep_sdk::__private::holding::<#value, _, _>(#handle));
        script.text("column = ").call(quote!(number(#id))).text(" },\n");
    }

    /// Code that compiles only if the mod may write what it asks to.
    pub fn check(&self, table: Option<&Path>) -> Option<TokenStream> {
        let (Source::Column(column) | Source::Add { column, .. }) = &self.source else { return None };
        let handle = self.handle(table);
        let value = &self.value;
        let message = format!("`{column}` is another mod's column: to change it, mark its field `#[write]`");
        let mut check =
            quote_spanned!(column.span()=> const _: () = ::core::assert!(#handle.is_writable(), #message););
        if matches!(self.source, Source::Add { .. }) {
            check.extend(
                quote_spanned!(value.span()=> const _: () = ::modstep_sdk::__private::number::<#value>();),
            );
        }
        self.is_written().then_some(check)
    }

    fn handle(&self, table: Option<&Path>) -> Option<TokenStream> {
        match &self.source {
            Source::Column(column) | Source::Neighbours(column) => Some(handle(table?, column)),
            Source::Via { via, column, .. } | Source::Add { via, column } => {
                let via_handle = handle(table?, via);
                Some(
                    quote_spanned!(via.span()=> ::modstep_sdk::__private::target_columns(#via_handle).#column),
                )
            }
            Source::Single { table, column } => Some(handle(table, column)),
            Source::Cx | Source::Id | Source::At | Source::Setting(_) | Source::Viewer(_) => None,
        }
    }
}

/// Whether a function's parameter comes from its caller, which it does unless it is the context or has a source.
pub fn is_argument(parameter: &PatType) -> bool {
    let has_source =
        parameter.attrs.iter().any(|attribute| WORDS.iter().any(|word| attribute.path().is_ident(word)));
    let value = match ungrouped(&parameter.ty) {
        Type::Reference(to) => ungrouped(&to.elem),
        value => value,
    };
    !has_source && last_segment(value).is_none_or(|segment| segment.ident != "Cx")
}

/// The type of the column that a reference to `value` can be borrowed from.
pub fn owned(value: &Type) -> Type {
    match value {
        Type::Slice(slice) => {
            let item = &slice.elem;
            parse_quote_spanned!(value.span()=> ::std::vec::Vec<#item>)
        }
        Type::Path(path) if path.path.is_ident("str") => {
            parse_quote_spanned!(value.span()=> ::std::string::String)
        }
        _ => value.clone(),
    }
}

fn handle(table: &Path, column: &Ident) -> TokenStream {
    let columns = quote_spanned!(table.span()=> <#table as ::modstep_sdk::any::Table>::COLUMNS);
    // Without brackets, an error about the whole expression would begin at the table's name.
    quote_spanned!(column.span()=> (#columns).#column)
}

fn attributed(attribute: &Attribute, argument: &PatType) -> Result<Source> {
    let word = attribute.path().require_ident()?.to_string();
    let usage = |example: &str| syn::Error::new_spanned(attribute, format!("write `#[{word}({example})]`"));
    // `first` or `first.column`.
    let dotted = |example: &str| {
        let parse = |input: ParseStream| {
            let first: Path = input.parse()?;
            Ok((first, input.parse::<Option<Token![.]>>()?.map(|_| input.parse::<Ident>()).transpose()?))
        };
        let (first, column) = attribute.parse_args_with(parse).map_err(|_| usage(example))?;
        Result::Ok((first, column.map_or_else(|| own_name(argument), Ok)?))
    };
    Ok(match word.as_str() {
        "id" => attribute.meta.require_path_only().map(|_| Source::Id)?,
        "local" => attribute.meta.require_path_only().map(|_| Source::Viewer(ViewerSource::Local))?,
        "picked" => attribute.meta.require_path_only().map(|_| Source::Viewer(ViewerSource::Picked))?,
        "ui" => Source::Viewer(ViewerSource::Ui),
        "at" => attribute.meta.require_path_only().map(|_| Source::At)?,
        "neighbours" => Source::Neighbours(attribute.parse_args().map_err(|_| usage("smog"))?),
        "column" => Source::Column(attribute.parse_args().map_err(|_| usage("size"))?),
        "of" => dotted("Weather").map(|(table, column)| Source::Single { table, column })?,
        "setting" if matches!(attribute.meta, Meta::Path(_)) => Source::Setting(name(&own_name(argument)?)?),
        "setting" => Source::Setting(text(&attribute.parse_args()?, "realm.fertility")?),
        _ => {
            let (via, column) = dotted("home")?;
            let via = via.require_ident()?.clone();
            if word == "add" {
                Source::Add { via, column }
            } else {
                Source::Via { via, column, optional: false }
            }
        }
    })
}

/// The parameter's name, less the `_` that marks one as unused.
fn own_name(argument: &PatType) -> Result<Ident> {
    let Pat::Ident(pattern) = &*argument.pat else {
        return fail(&argument.pat, "name this parameter after its column");
    };
    let bare =
        pattern.ident.to_string().strip_prefix('_').and_then(|bare| syn::parse_str::<Ident>(bare).ok());
    let mut name = bare.unwrap_or_else(|| pattern.ident.clone());
    name.set_span(pattern.ident.span());
    Ok(name)
}

/// A type that passed through `macro_rules!` has invisible brackets around it.
pub fn ungrouped(value: &Type) -> &Type {
    match value {
        Type::Group(group) => ungrouped(&group.elem),
        _ => value,
    }
}

pub fn last_segment(value: &Type) -> Option<&syn::PathSegment> {
    let Type::Path(path) = value else { return None };
    path.path.segments.last()
}

/// The `T` of `Option<T>`.
pub fn optional(value: &Type) -> Option<&Type> {
    argument_of(value, "Option")
}

/// The `T` of a type such as `Option<T>`.
fn argument_of<'a>(value: &'a Type, name: &str) -> Option<&'a Type> {
    let segment = last_segment(value).filter(|segment| segment.ident == name)?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    let GenericArgument::Type(inner) = arguments.args.first()? else { return None };
    Some(inner)
}
