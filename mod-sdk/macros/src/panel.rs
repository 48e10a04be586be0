//! What `#[panel]`, `#[tool]` and `#[hotkey]` add to a system: their part of the description, and their parameters.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, FnArg, Lit, Path, Result, Type, parse_quote};

use crate::describe::{DescriptionCode, local};
use crate::options::{Options, fail};
use crate::parameter::{Parameter, Passing, Source, ViewerSource, last_segment};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Panel,
    Tool,
    Hotkey,
}

/// Marks a parameter of type `&mut Ui`. In any other system, that may be a column's own type.
pub fn mark_ui(input: &mut FnArg, has_table: bool) -> Result<()> {
    let FnArg::Typed(input) = input else { return Ok(()) };
    let Type::Reference(reference) = &*input.ty else { return Ok(()) };
    match last_segment(&reference.elem) {
        Some(segment) if segment.ident == "Ui" => input.attrs.push(parse_quote!(#[ui])),
        Some(segment) if segment.ident != "Cx" && input.attrs.is_empty() && !has_table => {
            return fail(&input.pat, "if this is local state, mark it `#[local]`; a column needs a table");
        }
        _ => {}
    }
    Ok(())
}

/// Writes the role and the key `panel`.
pub fn describe(
    kind: Kind,
    function: &Ident,
    table: Option<&Path>,
    parameters: &[Parameter],
    options: &mut Options,
    script: &mut DescriptionCode,
) -> Result<()> {
    let mut picks = parameters.iter().filter(|parameter| parameter.is(ViewerSource::Picked));
    let word = match (kind, table, picks.next(), picks.next()) {
        (Kind::Panel, None, None, _) => "window",
        (Kind::Panel, Some(_), None, _) => "attached",
        (Kind::Hotkey, None, None, _) => "hotkey",
        (Kind::Hotkey, Some(table), ..) => return fail(table, "a hotkey has no table"),
        (Kind::Tool, Some(_), None, _) => "entity-tool",
        (Kind::Tool, None, Some(pick), None) => match last_segment(&pick.value) {
            Some(segment) if segment.ident == "Point" => "point-tool",
            Some(segment) if segment.ident == "Area" => "area-tool",
            _ => {
                return fail(
                    &pick.value,
                    "a tool picks a `Point` or an `Area`; for an entity, write `#[tool(Herd)]`",
                );
            }
        },
        (Kind::Tool, ..) => {
            return fail(function, "a tool picks one thing: give it a table, or one `#[picked]` parameter");
        }
        (_, _, Some(pick), _) => return fail(&pick.value, "only a `#[tool]` picks"),
    };
    script.call(quote!(require("panels")));
    script.text(&format!("role = \"panel\"\npanel = {{ kind = \"{word}\""));
    if word != "attached"
        && let Some(keys) = options.value("keys", "\"ctrl+d\"")?
    {
        script.text(&format!(", keys = \"{}\"", checked_keys(&keys)?));
    }
    for (flag, applies) in [("open", word == "window"), ("repeat", kind == Kind::Tool)] {
        if applies && options.flag(flag)?.is_some() {
            script.text(&format!(", {flag} = true"));
        }
    }
    script.text(" }\n");
    if let Some(system) = options.text("replaces", "realm.country")? {
        script.text(&format!("replaces = \"{system}\"\n"));
    }
    Ok(())
}

/// The host knows which combinations there are. Here they only must need no escape.
fn checked_keys(keys: &Expr) -> Result<String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"+_".contains(&byte);
    match keys {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if text.value().bytes().all(is_allowed) => {
            Ok(text.value())
        }
        _ => fail(keys, "write keys by name and in quotes, as in \"ctrl+d\" or \"shift+comma\""),
    }
}

/// Refuses the parameters that this kind of system cannot have.
pub fn check_parameters(parameters: &[Parameter], is_panel: bool, is_view: bool) -> Result<()> {
    for (position, parameter) in parameters.iter().enumerate() {
        let is_mutable = parameter.passing == Passing::Mutable;
        let value = &parameter.value;
        let is_twin = |other: &Parameter| {
            let other = &other.value;
            quote!(#other).to_string() == quote!(#value).to_string()
        };
        let mistake = match parameter.source {
            Source::Viewer(ViewerSource::Local) if !is_panel && !is_view => {
                "local state differs between players, so only panels, tools, hotkeys and views can have it"
            }
            Source::Viewer(ViewerSource::Local) if is_view && is_mutable => {
                "a view only reads local state; write `&`"
            }
            Source::Viewer(ViewerSource::Local) if parameter.passing == Passing::Value => {
                "write `&` or `&mut`"
            }
            Source::Viewer(ViewerSource::Picked | ViewerSource::Ui) if !is_panel => "only a `#[tool]` picks",
            Source::Viewer(ViewerSource::Picked) if is_mutable => {
                "a tool cannot change this; remove the `&mut`"
            }
            Source::Viewer(ViewerSource::Ui) if !is_mutable => "write `&mut Ui`",
            Source::Viewer(ViewerSource::Local | ViewerSource::Ui)
                if parameters[..position].iter().any(is_twin) =>
            {
                "it already has a parameter of this type"
            }
            Source::Viewer(_) => continue,
            _ if is_panel && is_mutable => {
                "a panel only reads the world: take this without `&mut`, and send a command; mark local state `#[local]`"
            }
            _ => continue,
        };
        return fail(value, mistake);
    }
    Ok(())
}

/// The statement that makes a parameter before the loop, and the expression for its value.
pub fn prepare(parameter: &Parameter, source: ViewerSource, position: usize) -> (TokenStream, TokenStream) {
    let variable = local(&format!("from_viewer_{position}"));
    let value = &parameter.value;
    let load = quote_spanned!(value.span()=> ::modstep_sdk::ui::load_local::<#value>());
    let (made, place) = match source {
        ViewerSource::Ui => (quote!(::modstep_sdk::ui::ShownUi::begin()), quote!(#variable.0)),
        ViewerSource::Picked => (quote!(::modstep_sdk::ui::picked::<#value>()), quote!(#variable)),
        ViewerSource::Local if parameter.passing == Passing::Mutable => {
            (quote!(::modstep_sdk::ui::StoredLocal(#load)), quote!(#variable.0))
        }
        ViewerSource::Local => (load, quote!(#variable)),
    };
    (quote!(let mut #variable = #made;), place)
}
