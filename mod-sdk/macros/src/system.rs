//! `#[system]`: its options, and the type that stands for the function in `export!`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ItemFn, Path, Result, ReturnType, parse_quote};

use crate::describe::DescriptionCode;
use crate::options::{Entry, Options, fail, text};
use crate::panel;
use crate::parameter::Parameter;
use crate::run::Loops;
use crate::value::refuse_generics;
use crate::write_warning;

const PERIODS: [&str; 4] = ["day", "week", "month", "year"];

/// With `panel`, the attribute is `#[panel]`, `#[tool]` or `#[hotkey]`.
pub fn expand(panel: Option<panel::Kind>, options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(item)?;
    refuse_generics(&function.sig.generics)?;
    if let Some(word) = function.sig.asyncness {
        return fail(word, "a system cannot be async; to wait, use `cx.sleep_for`");
    }
    let mut options = Options::parse(options)?;
    let table = take_table(&mut options);
    let table = table.as_ref();
    // A data system may change any prototype, as a patch may.
    let is_data = options.entries.iter().any(|entry| entry.path.is_ident("data"));
    if !is_data {
        write_warning::add_checks(&mut function)?;
    }
    let ident = function.sig.ident.clone();
    let name = options.name(&ident)?;

    let mut script = DescriptionCode::default();
    script.text(&format!("\n[[system]]\nname = \"{name}\"\n"));
    if let Some(table) = table {
        script.text("table = ").call(quote_spanned!(table.span()=> table_id::<#table>())).text("\n");
    }
    let is_command = table.map_or(quote!(false), |table| {
        let kind = quote_spanned!(table.span()=> <#table as ::modstep_sdk::any::Table>::KIND);
        quote!(::core::matches!(#kind, ::modstep_sdk::__private::Kind::Command))
    });
    let is_view = options.entries.iter().any(|entry| entry.path.is_ident("view"));
    let mut checks = TokenStream::new();
    let mut serial = true;
    if panel.is_none() {
        checks = describe_role(&mut options, table, &mut script)?;
        serial = options.flag("serial")?.is_some() || is_data;
        if serial {
            script.text("serial = true\n");
        }
        describe_schedule(&mut options, &mut script)?;
    } else {
        function.sig.inputs.iter_mut().try_for_each(|input| panel::mark_ui(input, table.is_some()))?;
    }

    let parameters = function.sig.inputs.iter_mut().map(|input| Parameter::parse(input, table.is_some()));
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    if let Some(kind) = panel {
        panel::describe(kind, &ident, table, &parameters, &mut options, &mut script)?;
    }
    options.finish()?;
    panel::check_parameters(&parameters, panel.is_some(), is_view)?;
    let output = function.sig.output.span();
    let has_viewer = is_view || panel.is_some();
    let loops = Loops { function: &ident, table, parameters: &parameters, output, has_viewer };
    script.text("parameters = [\n");
    for parameter in &parameters {
        parameter.describe(table, &mut script);
        checks.extend(parameter.check(table).filter(|_| !is_data));
    }
    let always_serial = serial || table.is_none();
    if loops.needs_entities() && !always_serial {
        let mut id = DescriptionCode::default();
        let id = id.text("{ kind = \"id\" },\n").finish();
        script.code(quote!(if !#is_command { #id }));
    }
    if loops.is_over_blocks() {
        if serial {
            return fail(&ident, "a system over a grid is parallel; remove `serial`");
        }
        script.text("{ kind = \"area\" },\n");
    }
    let describe = script.text("]\n").function("describe");

    if let ReturnType::Type(_, output) = &function.sig.output {
        checks.extend(quote_spanned! {output.span()=>
            const _: () = ::core::assert!(
                #is_command || !<#output as ::modstep_sdk::Outcome>::CAN_REFUSE,
                "only a system over a command can refuse; this one must return nothing",
            );
        });
    }
    let serial_loop = loops.serial();
    let parallel_loop = loops.parallel();
    let run = match always_serial {
        _ if loops.is_over_blocks() => loops.over_blocks(),
        true => serial_loop,
        false => quote!(if const { #is_command } { #serial_loop } else { #parallel_loop }),
    };
    if !function.attrs.iter().any(|attribute| attribute.path().is_ident("inline")) {
        function.attrs.push(parse_quote!(#[inline(always)]));
    }
    let visibility = &function.vis;
    Ok(quote! {
        #[allow(clippy::too_many_arguments)]
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility struct #ident {}

        impl ::modstep_sdk::__private::System for #ident {
            const NAME: &'static str = #name;
        }

        #[automatically_derived]
        #[allow(unused_mut, unused_variables, unused_assignments, clippy::all)]
        impl ::modstep_sdk::__private::Item for #ident {
            const IS_SYSTEM: bool = true;

            #describe

            #[inline(never)]
            fn run() { #run }
        }

        #checks
    })
}

/// The first entry is the table if it looks like a type rather than an option.
fn take_table(options: &mut Options) -> Option<Path> {
    let first = options.entries.first().filter(|first| first.value.is_none())?;
    let is_type = first.path.segments.last()?.ident.to_string().starts_with(char::is_uppercase);
    is_type.then(|| options.entries.remove(0).path)
}

/// Gives the code that checks that the table suits the role.
fn describe_role(
    options: &mut Options,
    table: Option<&Path>,
    script: &mut DescriptionCode,
) -> Result<TokenStream> {
    let mut roles: Vec<(&str, Span)> = Vec::new();
    if let Some(version) = options.value("migration", "\"2.0.0\"")? {
        script.text(&format!("version = \"{}\"\n", text(&version, "2.0.0")?));
        roles.push(("migration", version.span()));
    }
    if let Some(Entry { path, value }) = options.take("data") {
        let role = match &value {
            None => "data",
            Some(round) if word(round).is_some_and(|round| round == "late") => "late-data",
            Some(round) => {
                return fail(round, "write `data` for the first round, or `data = late` for the second");
            }
        };
        script.call(quote!(require("data-systems")));
        roles.push((role, path.span()));
    }
    for role in ["setup", "after_setup", "ai", "veto", "view"] {
        roles.extend(options.flag(role)?.map(|span| (role, span)));
    }
    let (role, span) = match roles[..] {
        [] => return Ok(TokenStream::new()),
        [only] => only,
        [(first, _), (second, span), ..] => {
            return Err(Error::new(span, format!("a system cannot be both `{first}` and `{second}`")));
        }
    };
    script.text(&format!("role = \"{}\"\n", role.replace('_', "-")));
    if role == "after_setup" {
        script.call(quote!(require("functions")));
    }
    let (bound, example) = match role {
        "ai" => (quote!(SeatTable), "Seat"),
        "veto" => (quote!(Command), "SetTax"),
        "view" => (quote!(Table), "Herd"),
        "data" | "late-data" if table.is_some() => (quote!(Prototype), "Recipe"),
        _ => return Ok(TokenStream::new()),
    };
    let Some(table) = table else {
        return Err(Error::new(span, format!("name a table first, as in `#[system({example}, {role})]`")));
    };
    Ok(quote! {
        const _: () = {
            const fn role_takes<T: ::modstep_sdk::any::#bound>() {}
            role_takes::<#table>()
        };
    })
}

fn describe_schedule(options: &mut Options, script: &mut DescriptionCode) -> Result<()> {
    let every = options.value("every", "month")?;
    if let Some(every) = &every {
        script.text("every = ");
        match word(every) {
            Some(period) if PERIODS.contains(&period.as_str()) => script.text(&format!("\"{period}\"")),
            Some(_) => return fail(every, "write a number of steps, or `day`, `week`, `month` or `year`"),
            None => script.call(quote!(number((#every) as i64))),
        };
        script.text("\n");
    }
    for key in ["phase", "unit"] {
        if let Some(number) = options.value(key, "3")? {
            script.text(&format!("{key} = ")).call(quote!(number((#number) as i64))).text("\n");
        }
    }
    for key in ["spread", "sleepers"] {
        if let Some(span) = options.flag(key)? {
            if key == "spread" && every.is_none() {
                return Err(Error::new(span, "`spread` needs a period, such as `every = month`"));
            }
            script.text(&format!("{key} = true\n"));
        }
    }
    if let Some(stage) = options.value("stage", "late")? {
        let stage = word(&stage).map_or_else(|| text(&stage, "late"), Ok)?;
        script.text(&format!("stage = \"{stage}\"\n"));
    }
    if let Some(system) = options.text("replaces", "realm.grow")? {
        script.text(&format!("replaces = \"{system}\"\n"));
    }
    for key in ["before", "after"] {
        let systems = match options.value(key, "\"realm.grow\"")? {
            Some(Expr::Array(array)) => array.elems.into_iter().collect(),
            Some(system) => vec![system],
            None => continue,
        };
        script.text(&format!("{key} = ["));
        for system in systems {
            match &system {
                Expr::Path(own) => script.call(
                    quote_spanned!(own.span()=> quoted(<#own as ::modstep_sdk::__private::System>::NAME)),
                ),
                _ => script.text(&format!("\"{}\"", text(&system, "realm.grow")?)),
            };
            script.text(",");
        }
        script.text("]\n");
    }
    Ok(())
}

/// A word in lower case, with or without quotes. One in capitals is a constant.
fn word(value: &Expr) -> Option<String> {
    let Expr::Path(path) = value else { return text(value, "").ok() };
    let word = path.path.get_ident()?.to_string();
    (word.is_ascii() && word.starts_with(char::is_lowercase)).then_some(word)
}
