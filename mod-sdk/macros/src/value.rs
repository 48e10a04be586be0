//! `#[derive(Value)]`, and the layout of a struct in cells, which tables share.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Fields, Generics, Item, ItemEnum, ItemStruct, Result, Type};

use crate::describe::{DescriptionCode, cell_count, cells, is_heap, local, member, put, take, zero};
use crate::options::{fail, name};
use crate::variants;

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let (ident, body) = match syn::parse2(item)? {
        Item::Enum(item) => (item.ident.clone(), enumeration(&item)?),
        Item::Struct(item) => (item.ident.clone(), record(&item)?),
        other => return fail(other, "a value is an enum or a struct"),
    };
    let if_copy = if_copy();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_mut, clippy::all)]
        impl ::modstep_sdk::any::Value for #ident { #body }

        #[automatically_derived]
        impl ::modstep_sdk::Value for #ident #if_copy {
            const ZERO: Self = <Self as ::modstep_sdk::any::Value>::BLANK;
        }
    })
}

/// Limits an `impl` to a type that is `Copy`, which a macro cannot know. Without `for`, it would be an error for the
/// bound not to hold.
pub fn if_copy() -> TokenStream {
    quote!(where for<'a> Self: ::core::marker::Copy)
}

fn enumeration(item: &ItemEnum) -> Result<TokenStream> {
    refuse_generics(&item.generics)?;
    let Some(first) = item.variants.first().map(|variant| &variant.ident) else {
        return fail(&item.ident, "an enum needs a variant");
    };
    if item.variants.iter().any(|variant| !variant.fields.is_empty()) {
        return variants::members(item);
    }
    let mut script = DescriptionCode::default();
    script.text("{ enum = [");
    for variant in &item.variants {
        if !matches!(variant.fields, Fields::Unit) {
            return fail(&variant.fields, "this variant has no fields, so remove its brackets");
        }
        script.text(&format!("\"{}\",", name(&variant.ident)?));
    }
    let describe = script.text("] }").function("describe");
    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    let positions: Vec<_> = (0..variants.len() as i64).collect();
    let cells = local("cells");
    Ok(quote! {
        const BLANK: Self = Self::#first;
        const CELLS: usize = 1;

        #[inline(always)]
        fn from_cells(#cells: &[i64]) -> Self {
            match #cells[0] { #(#positions => Self::#variants,)* _ => Self::#first }
        }

        #[inline(always)]
        fn to_cells(&self, #cells: &mut [i64]) {
            #cells[0] = match self { #(Self::#variants => #positions,)* };
        }

        #describe
    })
}

fn record(item: &ItemStruct) -> Result<TokenStream> {
    let fields = named_fields(item)?;
    if fields.is_empty() {
        return fail(&item.ident, "a record needs a field");
    }
    let mut script = DescriptionCode::default();
    script.text("{ record = [");
    for (ident, value) in &fields {
        script.text(&format!("{{ name = \"{}\", type = ", name(ident)?)).value_type(value).text(" },");
    }
    let describe = script.text("] }").function("describe");
    let zeros = fields.iter().map(|(ident, value)| {
        let zero = zero(value);
        quote!(#ident: #zero)
    });
    let layout = layout(&fields);
    Ok(quote! {
        const BLANK: Self = Self { #(#zeros),* };
        #layout
        #describe
    })
}

pub fn named_fields(item: &ItemStruct) -> Result<Vec<(Ident, Type)>> {
    refuse_generics(&item.generics)?;
    let field = |field: &syn::Field| match &field.ident {
        Some(ident) => Ok((ident.clone(), field.ty.clone())),
        None => fail(field, "each field needs a name: write `struct Name { field: Type }`"),
    };
    item.fields.iter().map(field).collect()
}

pub fn refuse_generics(generics: &Generics) -> Result<()> {
    if generics.params.is_empty() { Ok(()) } else { fail(generics, "this cannot be generic") }
}

/// The members that lay a value out in cells, for fields that follow one another.
pub fn layout(fields: &[(Ident, Type)]) -> TokenStream {
    let widths = fields.iter().map(|(_, value)| cells(value));
    let cells = local("cells");
    let cursor = local("_cursor");
    let idents = fields.iter().map(|(ident, _)| ident);
    let takes = fields.iter().map(|(_, value)| take(&cursor, value));
    let puts = fields.iter().map(|(ident, value)| put(&cursor, value, quote!(self.#ident)));
    let is_heap = is_heap(fields.iter().map(|(_, value)| value));
    let at = local("_at");
    let least = quote!(const { 0 #(+ #widths)* });
    let measures = fields.iter().map(|(_, value)| member(value, "measure"));
    let counts = fields.iter().map(|(ident, value)| cell_count(value, quote!(self.#ident)));
    quote! {
        const CELLS: usize = #least;
        const IS_HEAP: bool = #is_heap;

        #[inline(always)]
        fn measure(#cells: &[i64]) -> usize {
            if const { !#is_heap } {
                return #least;
            }
            let mut #at = 0;
            #(#at += #measures(&#cells[#at..]);)*
            #at
        }

        #[inline(always)]
        fn cell_count(&self) -> usize {
            0 #(+ #counts)*
        }

        #[inline]
        fn from_cells(#cells: &[i64]) -> Self {
            let mut #cursor = ::modstep_sdk::__private::Reader(#cells);
            Self { #(#idents: #takes),* }
        }

        #[inline]
        fn to_cells(&self, #cells: &mut [i64]) {
            let mut #cursor = ::modstep_sdk::__private::Writer(#cells);
            #(#puts)*
        }
    }
}
