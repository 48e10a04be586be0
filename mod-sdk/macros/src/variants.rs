//! `#[derive(Value)]` for an enum whose variants have fields.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Fields, ItemEnum, Member, Result, Type};

use crate::describe::{DescriptionCode, cell_count, cells, is_heap, local, member, put, take, zero};
use crate::options::name;

struct Variant<'a> {
    ident: &'a Ident,
    members: Vec<Member>,
    types: Vec<&'a Type>,
    /// A variable for each field.
    variables: Vec<Ident>,
}

impl Variant<'_> {
    /// The variant with an expression or a pattern for each field.
    fn with(&self, fields: impl Iterator<Item = TokenStream>) -> TokenStream {
        let Self { ident, members, .. } = self;
        quote!(Self::#ident { #(#members: #fields),* })
    }

    fn pattern(&self) -> TokenStream {
        self.with(self.variables.iter().map(|variable| quote!(#variable)))
    }

    fn width(&self) -> TokenStream {
        let widths = self.types.iter().map(|value| cells(value));
        quote!((0 #(+ #widths)*))
    }

    /// Each field's type, and its value once `pattern` has matched a reference.
    fn values(&self) -> impl Iterator<Item = (&Type, TokenStream)> {
        self.types.iter().zip(&self.variables).map(|(value, variable)| (*value, quote!(*#variable)))
    }
}

/// The members of `any::Value`. A variant is its position, its fields, and zeros up to the width of the widest.
pub fn members(item: &ItemEnum) -> Result<TokenStream> {
    let variants = item.variants.iter().map(|variant| Variant {
        ident: &variant.ident,
        members: variant.fields.members().collect(),
        types: variant.fields.iter().map(|field| &field.ty).collect(),
        variables: (0..variant.fields.len()).map(|at| local(&format!("field_{at}"))).collect(),
    });
    let variants: Vec<_> = variants.collect();
    let [cells, cursor, at] = ["cells", "_cursor", "_at"].map(local);
    let private = quote!(::modstep_sdk::__private);
    let own = quote!(<Self as ::modstep_sdk::any::Value>);
    let positions: Vec<_> = (0..variants.len() as i64).collect();
    let patterns: Vec<_> = variants.iter().map(Variant::pattern).collect();
    let widths: Vec<_> = variants.iter().map(Variant::width).collect();
    let blank = variants[0].with(variants[0].types.iter().map(|value| zero(value)));
    let is_heap = is_heap(variants.iter().flat_map(|variant| &variant.types).copied());
    let measures = variants.iter().map(|variant| {
        let measures = variant.types.iter().map(|value| member(value, "measure"));
        quote!(#(#at += #measures(&#cells[#at..]);)*)
    });
    let counts = variants.iter().map(|variant| {
        let counts = variant.values().map(|(value, place)| cell_count(value, place));
        quote!(0 #(+ #counts)*)
    });
    let takes =
        variants.iter().map(|variant| variant.with(variant.types.iter().map(|value| take(&cursor, value))));
    let puts = variants.iter().map(|variant| {
        variant.values().map(|(value, place)| put(&cursor, value, place)).collect::<TokenStream>()
    });
    let describe = describe(item)?;
    Ok(quote! {
        const BLANK: Self = #blank;
        const CELLS: usize = 1 + #private::widest(&[#(#widths),*]);
        const IS_HEAP: bool = #is_heap;

        #[inline]
        fn measure(#cells: &[i64]) -> usize {
            if !#own::IS_HEAP {
                return #own::CELLS;
            }
            let mut #at = 1;
            match #cells[0] {
                #(#positions => { #measures #own::CELLS - 1 - #widths + #at })*
                _ => #own::CELLS,
            }
        }

        #[inline]
        fn cell_count(&self) -> usize {
            if !#own::IS_HEAP {
                return #own::CELLS;
            }
            match self { #(#patterns => #own::CELLS - #widths + #counts,)* }
        }

        #[inline]
        fn from_cells(#cells: &[i64]) -> Self {
            let mut #cursor = #private::Reader(&#cells[1..]);
            match #cells[0] { #(#positions => #takes,)* _ => #own::BLANK }
        }

        #[inline]
        fn to_cells(&self, #cells: &mut [i64]) {
            let mut #cursor = #private::Writer(#cells);
            match self { #(#patterns => { #cursor.take(1)[0] = #positions; #puts })* }
            #cursor.0.fill(0);
        }

        #describe
    })
}

/// A variant with one unnamed field holds that field's type. One with any other fields holds a record.
fn describe(item: &ItemEnum) -> Result<TokenStream> {
    let mut script = DescriptionCode::default();
    script.call(quote!(require("variants"))).text("{ union = [");
    for variant in &item.variants {
        script.text(&format!("{{ name = \"{}\"", name(&variant.ident)?));
        match &variant.fields {
            fields if fields.is_empty() => {}
            Fields::Unnamed(fields) if fields.unnamed.len() == 1 => {
                script.text(", type = ").value_type(&fields.unnamed[0].ty);
            }
            fields => {
                script.text(", type = { record = [");
                for (position, field) in fields.iter().enumerate() {
                    let name = field.ident.as_ref().map_or(Ok(position.to_string()), name)?;
                    script.text(&format!("{{ name = \"{name}\", type = ")).value_type(&field.ty).text(" },");
                }
                script.text("] }");
            }
        }
        script.text(" },");
    }
    Ok(script.text("] }").function("describe"))
}
