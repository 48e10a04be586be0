//! Warns of a `cx.set`, `cx.add` or `cx.multiply` on a column that the mod may only read.
//!
//! Such a call faults when it runs. It is a warning and not an error, because mods that have it have always built.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, FnArg, ItemFn, Pat, Result, Token, Type};

const METHODS: [&str; 6] = ["set", "add", "multiply", "set_at", "add_at", "multiply_at"];

/// Makes each such call in the function's body check its column at compile time.
pub fn add_checks(function: &mut ItemFn) -> Result<()> {
    let Some(cx) = function.sig.inputs.iter().find_map(context_name) else { return Ok(()) };
    *function.block = syn::parse2(checked(function.block.to_token_stream(), &cx))?;
    Ok(())
}

/// The parameter's name, if its type is `&mut Cx`.
fn context_name(input: &FnArg) -> Option<Ident> {
    let FnArg::Typed(input) = input else { return None };
    let (Pat::Ident(name), Type::Reference(reference)) = (&*input.pat, &*input.ty) else { return None };
    let Type::Path(path) = &*reference.elem else { return None };
    (reference.mutability.is_some() && path.path.segments.last()?.ident == "Cx").then(|| name.ident.clone())
}

fn checked(tokens: TokenStream, cx: &Ident) -> TokenStream {
    // In a nested function, the same names may mean other things. A macro that is defined here may take anything.
    if tokens
        .clone()
        .into_iter()
        .any(|token| matches!(token, TokenTree::Ident(word) if word == "fn" || word == "macro_rules"))
    {
        return tokens;
    }
    let mut output = Vec::new();
    for token in tokens {
        // A macro's input stays as it was written, since the macro may not take a block, or may read its spacing.
        let is_macro_input = matches!(output.last(), Some(TokenTree::Punct(mark)) if mark.as_char() == '!');
        let group = match token {
            TokenTree::Group(group) if !is_macro_input && group.delimiter() != Delimiter::None => group,
            other => {
                output.push(other);
                continue;
            }
        };
        let mut inner = checked(group.stream(), cx);
        if group.delimiter() == Delimiter::Parenthesis && ends_in_a_write(&output, cx) {
            inner = with_checked_column(inner.clone()).unwrap_or(inner);
        }
        let mut replacement = Group::new(group.delimiter(), inner);
        replacement.set_span(group.span());
        output.push(replacement.into());
    }
    output.into_iter().collect()
}

fn ends_in_a_write(tokens: &[TokenTree], cx: &Ident) -> bool {
    let [.., TokenTree::Ident(receiver), TokenTree::Punct(dot), TokenTree::Ident(method)] = tokens else {
        return false;
    };
    receiver == cx && dot.as_char() == '.' && METHODS.iter().any(|name| method == name)
}

/// The arguments with a check before the column, if that is written as `Table::column`.
fn with_checked_column(arguments: TokenStream) -> Option<TokenStream> {
    let mut arguments = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(arguments).ok()?;
    let Some(Expr::Path(column)) = arguments.get(1).filter(|_| arguments.len() == 3) else { return None };
    let mut names = column.path.segments.iter().rev().map(|segment| segment.ident.to_string());
    if !(names.next()?.starts_with(char::is_lowercase) && names.next()?.starts_with(char::is_uppercase)) {
        return None;
    }
    arguments[1] = Expr::Verbatim(quote_spanned! {column.span()=>
        { ::modstep_sdk::__private::Writable::<{ #column.is_writable() }>::write(); #column }
    });
    Some(arguments.into_token_stream())
}
