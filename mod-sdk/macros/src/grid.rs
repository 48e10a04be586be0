//! The options of `#[grid]`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, Result};

use crate::describe::DescriptionCode;
use crate::options::{Options, fail};

/// Describes a grid's shape, and gives its `impl` of `Grid`.
pub fn describe_shape(
    ident: &Ident,
    options: &mut Options,
    script: &mut DescriptionCode,
) -> Result<TokenStream> {
    script.call(quote!(require("grids")));
    let scale = options.value("scale", "4")?.map_or(quote!(1), |scale| quote!((#scale) as i64));
    script.text("scale = ").call(quote!(number(#scale))).text("\n");
    let size = match options.value("size", "(512, 512)")? {
        None => quote!(None),
        Some(Expr::Tuple(size)) if size.elems.len() == 2 => {
            let [width, height] = [&size.elems[0], &size.elems[1]].map(|side| quote!((#side) as i64));
            script
                .text("size = [")
                .call(quote!(number(#width)))
                .text(", ")
                .call(quote!(number(#height)))
                .text("]\n");
            quote!(Some((#width, #height)))
        }
        Some(other) => return fail(other, "write the width and the height, as in `size = (512, 512)`"),
    };
    Ok(quote! {
        #[allow(clippy::unnecessary_cast)]
        impl ::modstep_sdk::Grid for #ident {
            const SCALE: i64 = #scale;
            const SIZE: ::core::option::Option<(i64, i64)> = ::core::option::Option::#size;
        }

        ::core::assert!(
            !<#ident as ::modstep_sdk::any::Table>::IS_HEAP,
            "a grid holds values of a fixed size: use `List<T, N>` for a `Vec`, and `Text<N>` for a `String`",
        );
    })
}
