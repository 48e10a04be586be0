//! `#[derive(Value)]`, and the layout of a struct in cells, which tables share.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Fields, Generics, Item, ItemEnum, ItemStruct, Result, Type};

use crate::describe::{DescriptionCode, cells, local, put, take, zero};
use crate::options::{fail, name};

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let (ident, body) = match syn::parse2(item)? {
        Item::Enum(item) => (item.ident.clone(), enumeration(&item)?),
        Item::Struct(item) => (item.ident.clone(), record(&item)?),
        other => return fail(other, "a value is an enum or a struct"),
    };
    Ok(quote!(#[automatically_derived] impl ::modstep_sdk::Value for #ident { #body }))
}

fn enumeration(item: &ItemEnum) -> Result<TokenStream> {
    refuse_generics(&item.generics)?;
    let Some(first) = item.variants.first().map(|variant| &variant.ident) else {
        return fail(&item.ident, "an enum needs a variant");
    };
    let mut script = DescriptionCode::default();
    script.text("{ enum = [");
    for variant in &item.variants {
        if !matches!(variant.fields, Fields::Unit) {
            return fail(&variant.fields, "a variant cannot have fields; give each a column of its own");
        }
        script.text(&format!("\"{}\",", name(&variant.ident)?));
    }
    let describe = script.text("] }").function("describe");
    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    let positions: Vec<_> = (0..variants.len() as i64).collect();
    let cells = local("cells");
    Ok(quote! {
        const ZERO: Self = Self::#first;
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
        const ZERO: Self = Self { #(#zeros),* };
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

/// `CELLS`, `from_cells` and `to_cells` for fields that follow one another.
pub fn layout(fields: &[(Ident, Type)]) -> TokenStream {
    let widths = fields.iter().map(|(_, value)| cells(value));
    let cells = local("cells");
    let cursor = local("_cursor");
    let idents = fields.iter().map(|(ident, _)| ident);
    let takes = fields.iter().map(|(_, value)| take(&cursor, value));
    let puts = fields.iter().map(|(ident, value)| put(&cursor, value, quote!(self.#ident)));
    quote! {
        const CELLS: usize = 0 #(+ #widths)*;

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
