//! The options `key` and `unique` of a table.

use proc_macro2::Ident;
use quote::quote;
use syn::{Expr, Result};

use crate::describe::DescriptionCode;
use crate::options::{Options, fail};

/// `is_own` says whether the struct declares its table, rather than being a view of one.
pub fn describe_keys(options: &mut Options, is_own: bool, script: &mut DescriptionCode) -> Result<()> {
    let mut keys = Vec::new();
    for word in ["key", "unique"] {
        while let Some(columns) = options.value(word, "(chest, item)")? {
            if !is_own {
                return fail(
                    columns,
                    "only a table's owner declares keys; any mod can search them without this",
                );
            }
            keys.push((fields(&columns)?, word == "unique"));
        }
    }
    if keys.is_empty() {
        return Ok(());
    }
    script.call(quote!(require("keys"))).text("key = [");
    for (fields, is_unique) in keys {
        script.text("{ columns = [");
        for field in fields {
            script.call(quote!(number(Self::#field.id() as i64))).text(",");
        }
        script.text(&format!("], unique = {is_unique} }},"));
    }
    script.text("]\n");
    Ok(())
}

fn fields(columns: &Expr) -> Result<Vec<Ident>> {
    match columns {
        Expr::Tuple(tuple) => Ok(tuple.elems.iter().map(fields).collect::<Result<Vec<_>>>()?.concat()),
        Expr::Paren(inner) => fields(&inner.expr),
        Expr::Group(inner) => fields(&inner.expr),
        Expr::Path(path) => Ok(vec![path.path.require_ident()?.clone()]),
        _ => fail(columns, "name a field, or several as in `(chest, item)`"),
    }
}
